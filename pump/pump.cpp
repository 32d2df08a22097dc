#include "pump/pump.h"

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/base/stop.h"
#include "common/process/output.h"
#include "common/trail/reader.h"
#include "common/trail/records.h"

namespace trailspan {
namespace {

// How long to copy before the output is synced, so that its readers can start.
constexpr Duration kSlice = 50ms;
constexpr int kRecordsPerClockCheck = 64;

class TableFilter {
 public:
  explicit TableFilter(const mapping::Rules& rules) : rules_{rules} {}

  bool passes(const Record& record) {
    if (const Table* table = trail::definition_of(record)) {
      const auto [entry, added] = selected_.try_emplace(table);
      if (added) entry->second = rules_.selects(table->name);
      return entry->second;
    }
    if (const auto* truncate = std::get_if<Truncate>(&record)) {
      return rules_.selects_truncate(truncate->table);
    }
    const auto* gap = std::get_if<Gap>(&record);
    return gap == nullptr || rules_.selects(gap->table);
  }

 private:
  const mapping::Rules& rules_;
  boost::unordered_flat_map<const Table*, bool> selected_;
};

// False once the reader has caught up.
bool copy_slice(trail::Reader& reader, TableFilter& filter, RecordSink& output) {
  const Instant deadline = now() + kSlice;
  for (int count = 1; count % kRecordsPerClockCheck != 0 || now() < deadline; ++count) {
    const std::optional<Record> record = reader.next();
    if (!record) return false;
    if (std::holds_alternative<Commit>(*record)) {
      output.write(Commit{{reader.position().to_bytes()}});
    } else if (filter.passes(*record)) {
      output.write(*record);
    }
  }
  return true;
}

}  // namespace

void run_pump(const process::Worker& worker) {
  const trail::Name& input = worker.group.input;
  const auto outlet = process::open_outlet(worker);
  const auto pass_requests_on = [&] {
    for (const UpstreamRequest& each : outlet->take_requests())
      protocol::send_upstream(input, each);
  };
  const trail::Position start = worker.await_input(pass_requests_on);
  process::Output output{worker,
                         outlet->store(),
                         trail::ProducerId{static_cast<std::uint64_t>(start.trail)},
                         {start.to_bytes()}};
  trail::Reader reader{disk(), input, trail::Position::from_bytes(output.durable().source().bytes)};
  TableFilter filter{worker.settings.tables};
  worker.running();

  while (!stop_requested()) {
    const bool more = copy_slice(reader, filter, output);
    if (output.has_unsynced_commit()) output.sync();
    pass_requests_on();
    if (!more) worker.idle({reader.descriptor(), outlet->descriptor()});
  }
}

}  // namespace trailspan
