// `trailspan snapshot`, for a copy that the database's own dump tool makes.
#include <fmt/core.h>

#include "common/base/descriptor.h"
#include "common/base/stop.h"
#include "tools/trailspan/operands.h"
#include "tools/trailspan/verbs.h"

namespace trailspan::tool {

int hold_snapshot(const Arguments& arguments) {
  constexpr Duration kLongestHold = 1h;
  const auto [address, engine] = Database::read(arguments, 0);
  stop_on_signals();
  const auto snapshot = engine->open_snapshot(address, {}, Snapshot::Anchor::log);
  if (snapshot->shared_name().empty()) {
    throw Error{
        {.failed = fmt::format("{} cannot share a snapshot with another program", address.text()),
         .remedy = "Copy it with LOAD REPLICAT."}};
  }
  say("Snapshot " + snapshot->shared_name());
  say("CSN " + snapshot->csn());
  say("It is held for an hour. Press Ctrl-C once the dump has begun.");
  for (const Instant end = now() + kLongestHold; now() < end && !stop_requested();)
    wait_readable(stop_descriptor(), time_until(end));
  return 0;
}

}  // namespace trailspan::tool
