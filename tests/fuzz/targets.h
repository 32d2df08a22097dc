// The parsers that we wrote, each behind one function that takes any bytes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trailspan::test {

using Inputs = std::vector<std::string>;

struct FuzzTarget {
  std::string_view name;
  void (*parse)(std::string_view input);
  // Sound ones, from which the fuzzer starts.
  Inputs (*make_inputs)();

  // False if it has refused the input with an Error. Whatever else it throws is a fault.
  [[nodiscard]] bool accepts(std::string_view input) const;
};

extern const FuzzTarget kParameterFuzz;
extern const FuzzTarget kCommandFuzz;
extern const FuzzTarget kTrailFuzz;
extern const FuzzTarget kWireFuzz;
extern const FuzzTarget kPgoutputFuzz;
extern const FuzzTarget kPageFuzz;
extern const FuzzTarget kBinlogFuzz;

std::vector<const FuzzTarget*> fuzz_targets();

}  // namespace trailspan::test
