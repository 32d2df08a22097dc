#include "tests/fuzz/targets.h"

#include "common/base/error.h"

namespace trailspan::test {

bool FuzzTarget::accepts(std::string_view input) const {
  try {
    parse(input);
    return true;
  } catch (const Error& error) {
    // The other side of a link may send us any words.
    if (error.explanation().failed.starts_with("internal error") &&
        input.find("internal error") == std::string_view::npos)
      throw;
    return false;
  }
}

std::vector<const FuzzTarget*> fuzz_targets() {
  return {&kParameterFuzz, &kCommandFuzz, &kTrailFuzz, &kWireFuzz,
          &kPgoutputFuzz,  &kPageFuzz,    &kBinlogFuzz};
}

}  // namespace trailspan::test
