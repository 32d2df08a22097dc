#include "engines/api/engine.h"

#include <fmt/core.h>

namespace trailspan {

void Engine::check(const mapping::Rules& captured) const {
  if (captured.two_way_site == 0 || keeps_versions) return;
  throw Error{
      {.failed = fmt::format("a {} database cannot be a two-way site", schemes.front()),
       .cause = "that takes triggers on its tables, which Trailspan does not add there",
       .remedy = "Set up a pipeline each way, with RESOLVECONFLICT in the replicats' MAPs."}};
}

}  // namespace trailspan
