#include "pump/pump.h"

#include "common/base/stop.h"
#include "common/mapping/selector.h"
#include "common/process/output.h"
#include "common/trail/reader.h"

namespace trailspan {
namespace {

// How long to copy before the output is synced, so that its readers can start.
constexpr Duration kSlice = 50ms;
constexpr int kRecordsPerClockCheck = 64;

// False once the reader has caught up.
bool copy_slice(trail::Reader& reader, RecordSink& output) {
  const Instant deadline = now() + kSlice;
  for (int count = 1; count % kRecordsPerClockCheck != 0 || now() < deadline; ++count) {
    const std::optional<Record> record = reader.next();
    if (!record) return false;
    if (std::holds_alternative<Commit>(*record)) {
      output.write(Commit{{reader.position().to_bytes()}});
    } else {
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
  mapping::Selector selector{worker.settings.tables, output};
  worker.running();

  while (!stop_requested()) {
    const bool more = copy_slice(reader, selector);
    if (output.has_unsynced_commit()) output.sync();
    for (const UpstreamRequest& each : outlet->take_requests())
      protocol::send_upstream(input, selector.for_source(each));
    if (!more) worker.idle({reader.descriptor(), outlet->descriptor()});
  }
}

}  // namespace trailspan
