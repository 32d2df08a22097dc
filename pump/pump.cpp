#include "pump/pump.h"

#include <algorithm>

#include "common/base/stop.h"
#include "common/process/outputs.h"
#include "common/process/table_listing.h"
#include "common/process/window.h"
#include "common/trail/reader.h"

namespace trailspan {
namespace {

// How long to copy before the output is synced, so that its readers can start.
constexpr Duration kSlice = 50ms;
constexpr int kRecordsPerClockCheck = 64;

// Where the trail that is furthest behind has got to.
trail::Position earliest(const std::vector<SourcePosition>& tails, const trail::Position& start) {
  std::optional<trail::Position> found;
  for (const SourcePosition& tail : tails) {
    // Opening refuses a trail that something else has written.
    if (tail.bytes.starts_with(start.to_bytes().substr(0, sizeof(trail::TrailId))))
      found = earlier(found, trail::Position::from_bytes(tail.bytes));
  }
  return found.value_or(start);
}

// False once the reader has caught up.
bool copy_slice(trail::Reader& reader, process::Outputs& outputs, process::WindowedSink& sink,
                process::TableListing& listing) {
  const Instant deadline = now() + kSlice;
  for (int count = 1; !sink.is_closed() && (count % kRecordsPerClockCheck != 0 || now() < deadline);
       ++count) {
    const std::optional<Record> record = reader.next();
    if (!record) return false;
    if (reader.is_encrypted()) outputs.keep_encrypted();
    if (std::holds_alternative<Commit>(*record)) {
      sink.write(Commit{{reader.position().to_bytes()}});
    } else if (const auto* answer = std::get_if<Answer>(&*record);
               answer == nullptr || !listing.is_stale(*answer)) {
      sink.write(*record);  // which also checks a listed table
      if (answer != nullptr) listing.take(*answer);
    }
  }
  return true;
}

}  // namespace

void run_pump(const process::Worker& worker) {
  const trail::Name& input = worker.group.input;
  process::Outputs outputs{worker};
  const auto pass_requests_on = [&] {
    for (const UpstreamRequest& each : outputs.take_requests())
      protocol::send_upstream(input, each);
  };
  const trail::Position known = worker.await_input(pass_requests_on);
  trail::Position start = earliest(outputs.tails(), known);
  outputs.open(trail::ProducerId{static_cast<std::uint64_t>(start.trail)}, {start.to_bytes()});
  const SourcePosition& placed = worker.group.start;
  const trail::Position moved = placed.bytes.empty() ? trail::Position{start.trail}
                                                     : trail::Position::from_bytes(placed.bytes);
  if (outputs.follow_move({moved.to_bytes()})) start = moved;

  process::Window window{worker};
  if (outputs.are_level()) start = window.skip_ahead(start);
  trail::Reader reader{disk(), input, start};
  if (worker.settings.requires_encryption) reader.require_encryption();
  process::WindowedSink sink{window, outputs, {start.to_bytes()}};
  if (outputs.durable().source().bytes != start.to_bytes()) sink.write(Commit{{start.to_bytes()}});
  process::TableListing listing{worker};
  if (listing.lets_start()) worker.running();

  while (!stop_requested() && !sink.is_closed()) {
    const bool more = copy_slice(reader, outputs, sink, listing);
    if (listing.lets_start()) worker.running();
    if (outputs.has_unsynced_commit()) outputs.sync();
    sink.synced();
    outputs.show_open_part();
    pass_requests_on();
    if (more || outputs.has_unsynced_commit()) continue;
    if (!outputs.are_level()) {
      throw Error{{.failed = "cannot continue every trail of this pump",
                   .cause = "one was written from a place that its input does not have",
                   .remedy = "Put the input's original files back, or move the pump with ALTER."}};
    }
    if (worker.settings.ends_at_runtime) return;
    if (reader.look_ahead()) continue;
    listing.ask();
    if (window.needs_proof_of_end()) protocol::send_upstream(input, Marker{});
    worker.idle(outputs.descriptors({reader.descriptor()}));
  }
}

}  // namespace trailspan
