#pragma once

#include <algorithm>
#include <vector>

#include "common/base/time.h"

namespace trailspan::test {

inline double seconds(Instant::duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

inline double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(share * static_cast<double>(values.size())));
}

}  // namespace trailspan::test
