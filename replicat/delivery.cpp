#include "replicat/delivery.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "common/base/stop.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kLargestBatch = 16 * kMegabyte;

}  // namespace

Delivery::Delivery(const process::Worker& worker, Target& target, Router& router,
                   const trail::Position& start, std::optional<trail::Position> accept_gaps_at)
    : worker_{worker},
      target_{target},
      router_{router},
      reader_{disk(), worker.group.input, start},
      accept_gaps_at_{accept_gaps_at},
      committed_{start} {}

void Delivery::run() {
  while (!stop_requested()) {
    try {
      step();
    } catch (const Rejected& rejected) {
      if (!retreat_to_commit_before(rejected.transaction())) throw;
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      if (!retreat_to_commit_before(reader_.position())) throw;
    }
  }
  // Half a transaction rolls back with the connection, and takes the rest of its group along.
  if (!pending_.in_transaction) commit(Durability::durable);
}

void Delivery::step() {
  if (const std::optional<Record> record = reader_.next()) {
    std::visit([&](const auto& each) { take(each); }, *record);
  } else if (reader_.position() != committed_) {
    commit(Durability::lazy);
  } else if (!worker_.idle(reader_.descriptor()) && durability_ == Durability::lazy) {
    // With no later write to fail, we would never notice a crash that took the last commit back.
    commit(Durability::durable);
  }
}

void Delivery::take(const Begin& begin) {
  pending_.in_transaction = true;
  pending_.progress.note(begin);
  batch_.begin(begin.csn, reader_.position());
}

void Delivery::take(const Change& change) {
  for (const Destination* destination : router_.destinations(*change.table)) {
    batch_.add(*destination, change);
    worker_.monitor.statistics().count(destination->line, change.operation);
    ++pending_.operations;
  }
  if (batch_.bytes() >= kLargestBatch) flush();
}

void Delivery::take(const Truncate& truncate) {
  if (!batch_.changes().empty()) flush();
  for (const auto& [rule, table] : router_.targets(truncate.table)) {
    if (!rule->truncates) continue;
    if (!truncate.partition.empty() && !target_.has_partition(table, truncate.partition)) {
      take(Gap{truncate.table, fmt::format("its partition for {} was truncated, and {} has no such "
                                           "partition",
                                           truncate.partition, table.text())});
      continue;
    }
    pending_.truncates.push_back({table, truncate.partition});
    worker_.monitor.statistics().count_truncate(router_.line(truncate.table, table));
    ++pending_.operations;
  }
}

void Delivery::take(const Gap& gap) {
  if (!worker_.settings.tables.selects(gap.table)) return;
  const std::string what =
      fmt::format("rows of {} changed without being logged, in the transaction with CSN {}",
                  gap.table.text(), pending_.progress.csn);
  if (reader_.position() == accept_gaps_at_) {
    log::warning(log::Event::apply, fmt::format("Accepted: {}: {}.", what, gap.reason));
    return;
  }
  throw Error{
      {.failed = what,
       .cause = gap.reason,
       .remedy = fmt::format("Load or remove the same rows on the target, then run START {}, "
                             "ACCEPTGAP.",
                             worker_.group.title())}};
}

void Delivery::take(Marker marker) { pending_.markers.push_back(marker); }

void Delivery::take(const Commit& /*commit*/) {
  pending_.in_transaction = false;
  if (pending_.operations >= worker_.settings.operations_per_commit || !pending_.markers.empty() ||
      reader_.position() == commit_at_) {
    commit(Durability::lazy);
  }
}

void Delivery::flush() {
  if (!pending_.truncates.empty()) target_.truncate(std::exchange(pending_.truncates, {}));
  apply(batch_, worker_.settings.set_based ? Method::net_change : Method::row_by_row, target_);
}

void Delivery::commit(Durability durability) {
  flush();
  const trail::Position position = reader_.position();
  if (position.location.file != committed_.location.file || !pending_.markers.empty()) {
    durability = Durability::durable;
  }
  target_.commit(position, pending_.progress.csn, durability);
  committed_ = position;
  durability_ = durability;

  pending_.progress.read = position;
  worker_.monitor.statistics().commit();
  worker_.monitor.report(pending_.progress);
  for (const Marker marker : pending_.markers) worker_.monitor.report_applied(marker);
  pending_ = {};
}

// Before we stop for a transaction, the sound ones that were grouped with it are applied again
// without it. That leaves the checkpoint right before the trouble.
bool Delivery::retreat_to_commit_before(const trail::Position& failed) {
  if (failed == committed_ || failed == commit_at_) return false;
  commit_at_ = failed;
  target_.roll_back();
  worker_.monitor.statistics().roll_back();
  batch_.clear();
  pending_ = {};
  reader_.seek(committed_);
  return true;
}

}  // namespace trailspan::replicat
