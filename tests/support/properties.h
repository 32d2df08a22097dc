#pragma once

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <sstream>

#include "tests/support/checks.h"

namespace trailspan::test {

// The same cases on every run, unless --rng-seed asks for others. A failure prints the smallest
// one.
template <typename Property>
void check_property(Property property, int cases = 250) {
  const rc::detail::TestParams settings{
      .seed = 1 + Catch::rngSeed(), .maxSuccess = cases, .maxSize = 60};
  rc::detail::TestListenerAdapter silent;
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata{}, settings, silent);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO("seed " << Catch::rngSeed() << ": " << report.str());
  CHECK(result.template is<rc::detail::SuccessResult>());
}

}  // namespace trailspan::test
