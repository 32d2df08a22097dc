#include "tests/fuzz/targets.h"

#include "common/base/error.h"

namespace trailspan::test {

bool FuzzTarget::accepts(std::string_view input) const {
  try {
    parse(input);
    return true;
  } catch (const Error& error) {
    if (error.explanation().failed.starts_with("internal error")) throw;
    return false;
  }
}

std::vector<const FuzzTarget*> fuzz_targets() {
  return {&kParameterFuzz, &kCommandFuzz, &kTrailFuzz, &kWireFuzz, &kPgoutputFuzz, &kPageFuzz};
}

}  // namespace trailspan::test
