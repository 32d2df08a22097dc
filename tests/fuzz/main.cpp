// libFuzzer's entry. TRAILSPAN_FUZZ names the target, whose inputs go to the current folder.
#include <fmt/core.h>

#include <cstdlib>

#include "tests/fuzz/targets.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

const FuzzTarget& chosen_target() {
  static const FuzzTarget& chosen = []() -> const FuzzTarget& {
    const char* const name = secure_getenv("TRAILSPAN_FUZZ");
    for (const FuzzTarget* target : fuzz_targets()) {
      if (name != nullptr && target->name == name) return *target;
    }
    for (const FuzzTarget* target : fuzz_targets()) fmt::print("{}\n", target->name);
    std::exit(name == nullptr ? 0 : 2);  // NOLINT(concurrency-mt-unsafe): there is no other thread.
  }();
  return chosen;
}

}  // namespace
}  // namespace trailspan::test

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  int number = 0;
  for (const std::string& input : trailspan::test::chosen_target().make_inputs())
    trailspan::test::write_text(fmt::format("sound-{}", ++number), input);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::ignore = trailspan::test::chosen_target().accepts({data, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
