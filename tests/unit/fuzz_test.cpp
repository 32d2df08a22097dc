// Keeps the fuzzers' starting inputs sound, and what they have found mended.
#include "tests/fuzz/targets.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

TEST_CASE("each parser takes its sound inputs, and ends cleanly on those that once broke it") {
  const FuzzTarget& target = *GENERATE(from_range(fuzz_targets()));
  for (const std::string& input : target.make_inputs()) {
    CAPTURE(target.name, input.substr(0, 300));
    CHECK_NOTHROW(target.parse(input));
  }
  const Path findings = source_folder() / "tests/fuzz/findings" / target.name;
  for (const std::string& name : disk().list(findings)) {
    CAPTURE(target.name, name);
    CHECK_NOTHROW(target.accepts(read_text(findings / name)));
  }
}

}  // namespace
}  // namespace trailspan::test
