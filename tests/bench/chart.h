#pragma once

#include <string>
#include <vector>

namespace trailspan::test {

struct Ratio {
  std::string workload;
  double ratio = 0;
};

// A bar for each, as SVG.
std::string draw_chart(const std::vector<Ratio>& ratios);

}  // namespace trailspan::test
