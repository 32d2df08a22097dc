#include "extract/snapshot_server.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/model/csn.h"
#include "common/process/table_listing.h"
#include "extract/statement_check.h"

namespace trailspan {
namespace {

constexpr std::size_t kMostSnapshots = 8;
constexpr std::size_t kMostRemembered = 1000;
constexpr Duration kLongestWait = 30s;
// An open snapshot keeps the source from cleaning up old rows.
constexpr Duration kLongestDisuse = 5min;

std::uint64_t hash_of(const Question& question) {
  const auto kind = static_cast<std::uint64_t>(question.kind);
  return checksum(question.scope,
                  checksum(question.table.name, checksum(question.table.schema, kind)));
}

}  // namespace

void SnapshotServer::write(const Record& record) {
  if (const auto* begin = std::get_if<Begin>(&record)) {
    for (Served& each : served_) {
      if (each.is_announced || !is_later_csn(begin->csn, each.reader.csn())) continue;
      answers_.announce(each.reader, each.ticket);
      answers_.commit(position_);
      each.is_announced = true;
      each.last_wanted = now();
    }
    position_.bytes.clear();
  } else if (const auto* commit = std::get_if<Commit>(&record)) {
    position_ = commit->position;
  }
  output_.write(record);
}

void SnapshotServer::serve(const UpstreamRequest& request) {
  std::visit(Overloaded{[&](Marker marker) { source_.mark(marker); },
                        [&](OpenSnapshot wanted) { open(wanted.ticket); },
                        [&](const AskSnapshot& questions) { ask(questions); },
                        [&](CloseSnapshot done) {
                          served_.remove_if([&](const Served& each) {
                            return each.reader.id() == done.snapshot;
                          });
                        }},
             request);
}

// Capture stands still while a snapshot is taken, so a try waits little at first. The request is
// repeated, and each try waits for as long as all have taken so far.
void SnapshotServer::open(Ticket ticket) {
  owes_listing_ = owes_listing_ || ticket == process::kListingTicket;
  if (ticket == kUnasked || ticket == process::kListingTicket ||
      std::ranges::count(served_, ticket, &Served::ticket) > 0)
    return;
  if (served_.size() >= kMostSnapshots) {
    refuse(ticket, fmt::format("the extract is serving {} snapshots, which is its limit. Try again "
                               "when a LOAD or VERIFY has ended.",
                               kMostSnapshots));
    return;
  }
  if (blocked_since_.size() > kMostRemembered) blocked_since_.clear();
  const Duration waited = -time_until(blocked_since_.try_emplace(ticket, now()).first->second);
  try {
    served_.emplace_back(source_.snapshot(std::clamp<Duration>(waited, 1s, kLongestWait)), ready_,
                         ticket);
    // Even on an idle source, a transaction then comes that the announcement can precede.
    source_.mark(Marker{});
  } catch (const Error& error) {
    if (error.recovery() == Recovery::retry && waited < kLongestWait) return;
    refuse(ticket, error.what());
  }
  blocked_since_.erase(ticket);
}

void SnapshotServer::ask(const AskSnapshot& request) {
  const auto found = std::ranges::find(served_, request.snapshot,
                                       [](const Served& each) { return each.reader.id(); });
  if (found == served_.end()) {
    if (notices_.size() > kMostRemembered) return;
    notices_[static_cast<std::uint64_t>(request.snapshot)] = {
        {Answer::Kind::lost, request.snapshot}, "the extract no longer has its snapshot."};
    return;
  }
  found->last_wanted = now();
  for (const Question& question : request.questions) {
    if (found->asked.insert(hash_of(question)).second) found->reader.ask(question);
  }
}

void SnapshotServer::refuse(Ticket ticket, std::string why) {
  if (notices_.size() > kMostRemembered) return;
  log::warning(log::Event::load, why);
  const auto number = static_cast<std::uint64_t>(ticket);
  notices_[number] = {{.kind = Answer::Kind::refused, .number = number}, std::move(why)};
}

// Capture may well go on with less than the right to read every table.
void SnapshotServer::list_tables() {
  std::vector<Table> tables;
  try {
    tables = logged_definitions(options_.address, options_.tables);
  } catch (const Error& error) {
    log::warning(log::Event::capture,
                 fmt::format("A reader's options cannot be checked beforehand: {}", error.what()));
  }
  for (const Table& table : tables)
    answers_.write({Answer::Kind::listed, process::kListing, &table});
  answers_.write({Answer::Kind::lost, process::kListing});
}

bool SnapshotServer::tend() {
  ready_.clear();
  if (position_.bytes.empty()) return false;

  bool has_written = !notices_.empty() || owes_listing_;
  if (std::exchange(owes_listing_, false)) list_tables();
  for (auto& [number, notice] : std::exchange(notices_, {})) {
    notice.answer.bytes = notice.text;
    answers_.write(notice.answer);
  }
  served_.remove_if([&](Served& each) {
    const std::optional<Answer::Kind> last = answers_.drain(each.reader);
    has_written = has_written || last.has_value();
    if (!each.is_announced || !each.reader.is_idle()) each.last_wanted = now();
    return last == Answer::Kind::lost || now() - each.last_wanted > kLongestDisuse;
  });
  answers_.commit(position_);
  return has_written;
}

}  // namespace trailspan
