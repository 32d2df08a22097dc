#include "engines/postgres/feed.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/descriptor.h"
#include "common/base/stop.h"

namespace trailspan::postgres {
namespace {

constexpr Duration kReportInterval = 500ms;
constexpr Duration kShortestPause = 4ms;
constexpr Duration kLongestPause = 100ms;
constexpr std::int64_t kBytesPerPause = 3 * kMegabyte;  // Linux lets a sender buffer four

// A transaction that outgrows it is written to disk and read back a row at a time, which takes
// three times as long.
constexpr const char* kDecodingMemory = R"(
  SELECT set_config(name, '256MB', false) FROM pg_settings
  WHERE name = 'logical_decoding_work_mem' AND source = 'default')";

// pgoutput's options, each as `layout` with its name and value. With protocol 1 the server sends
// whole transactions only, and has already dropped what a savepoint rolled back.
std::string plugin_options(fmt::format_string<const char*&, const char*&> layout,
                           Encoding encoding) {
  std::array<std::pair<const char*, const char*>, 4> options{{
      {"proto_version", "1"},
      {"publication_names", "trailspan_tables,trailspan_new_tables"},
      {"messages", "true"},
      {"binary", encoding == Encoding::binary ? "true" : "false"},
  }};
  std::vector<std::string> parts;
  parts.reserve(options.size());
  for (auto& [name, value] : options) parts.push_back(fmt::format(layout, name, value));
  return join(parts, ", ");
}

}  // namespace

StreamFeed::StreamFeed(const DatabaseAddress& address, const std::string& slot, Encoding encoding)
    : connection_{address, slot, Protocol::replication}, descriptor_{connection_.descriptor()} {
  connection_.execute(kDecodingMemory);
  connection_.start_copy(fmt::format("START_REPLICATION SLOT {} LOGICAL 0/0 ({})", quote_name(slot),
                                     plugin_options("{} '{}'", encoding)));
  reporter_ = std::thread{&StreamFeed::report_regularly, this};
}

StreamFeed::~StreamFeed() {
  {
    const std::scoped_lock lock{mutex_};
    closing_ = true;
    report(false);
  }
  closing_changed_.notify_one();
  reporter_.join();
}

std::optional<std::string_view> StreamFeed::next() {
  const std::scoped_lock lock{mutex_};
  while (const auto message = connection_.read_copy()) {
    ByteReader in{*message, "a replication message"};
    const char kind = in.fixed<char>();
    if (kind == 'w') {
      bytes_since_pause_ += std::ssize(*message);
      in.raw(2 * sizeof(Lsn));
      sent_at_ = kEpoch + Duration{in.fixed<std::int64_t>()};
      return in.rest();
    }
    if (kind != 'k') in.malformed("it is of an unknown kind");
    reached_ = in.fixed<Lsn>();
    in.fixed<std::int64_t>();
    if (in.flag()) {
      server_is_waiting_ = true;
      report(false);
    }
  }
  if (!connection_.copying()) {
    throw DatabaseError{fmt::format("lost the connection to {}", connection_.name()), "",
                        "the server ended the stream"};
  }
  connection_.check_silence();
  drained_ = true;
  return std::nullopt;
}

// A reader that keeps its socket empty makes each of the server's sends a packet and a wake-up,
// which more than halves the server's speed. If we let the socket fill, the sends merge. So while
// the changes are old anyway we pause, though not for so long that the server has to wait.
void StreamFeed::pace(Duration age) {
  if (!std::exchange(drained_, false)) return;
  const Duration cycle = -time_until(std::exchange(last_pause_, now()));
  const std::int64_t bytes = std::exchange(bytes_since_pause_, 0);
  if (bytes == 0) return;
  const Duration pause = std::min({age / 4, kLongestPause, cycle * kBytesPerPause / bytes});
  if (pause >= kShortestPause) wait_readable(stop_descriptor(), pause);
}

void StreamFeed::confirm(Lsn lsn) {
  const std::scoped_lock lock{mutex_};
  confirmed_ = lsn;
}

void StreamFeed::report_regularly() {
  std::unique_lock lock{mutex_};
  while (!closing_changed_.wait_for(lock, kReportInterval, [&] { return closing_; })) report(true);
}

void StreamFeed::report(bool ask_for_reply) {
  std::string status;
  ByteWriter out{status};
  out.fixed('r')
      .fixed(confirmed_)
      .fixed(confirmed_)
      .fixed(confirmed_);  // written, flushed, applied
  out.fixed<std::int64_t>((wall_clock() - kEpoch).count()).flag(ask_for_reply);
  connection_.write_copy(status);
}

BulkFeed::BulkFeed(Connection& connection, const std::string& slot, Encoding encoding, Lsn end)
    : connection_{connection}, end_{end} {
  // COPY takes no parameters. The slot's name is ours, and has only letters, digits and _.
  connection_.start_copy(
      fmt::format("COPY (SELECT data FROM pg_logical_slot_peek_binary_changes('{}', '{}', NULL, "
                  "{})) TO STDOUT (FORMAT binary)",
                  slot, to_text(end), plugin_options("'{}', '{}'", encoding)));
}

std::optional<std::string_view> BulkFeed::next() {
  if (const auto row = rows_.next(connection_)) {
    ++messages_;
    bytes_ += row->size();
    return row->substr(sizeof(std::uint32_t));
  }
  connection_.check_silence();
  return std::nullopt;
}

void limit_bulk_reads(Connection& connection) {
  connection.execute(kDecodingMemory);
  // Not every user may set temp_file_limit, and then the timeout alone bounds the file.
  connection.execute(R"(
    SET work_mem = '16MB';
    SET statement_timeout = '60s';
    SELECT set_config(name, '2GB', false) FROM pg_settings
    WHERE name = 'temp_file_limit' AND setting = '-1' AND has_parameter_privilege(name, 'SET'))");
}

}  // namespace trailspan::postgres
