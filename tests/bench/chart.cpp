#include "tests/bench/chart.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::test {

std::string draw_chart(const std::vector<Ratio>& ratios) {
  constexpr double kLeft = 90;
  constexpr double kUnit = 110;
  constexpr double kLongest = 4.5;  // a longer bar is cut off, and only its label tells
  constexpr int kRow = 22;
  std::string bars;
  int top = 30;
  for (const auto& [workload, ratio] : ratios) {
    const double length = kUnit * std::min(ratio, kLongest);
    bars += fmt::format(R"(<text x="{0}" y="{1}" text-anchor="end" dx="-8">{2}</text>)"
                        R"(<rect x="{0}" y="{3}" width="{4:.0f}" height="16" fill="{5}"/>)"
                        R"(<text x="{6:.0f}" y="{1}" dx="6">{7:.2f}x</text>)"
                        "\n",
                        kLeft, top + 12, workload, top, length, ratio < 1 ? "#c8553d" : "#2f6f9f",
                        kLeft + std::max(length, kUnit), ratio);
    top += kRow;
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="650" height="{0}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="white"/>
{1}<line x1="{2}" x2="{2}" y1="24" y2="{0}" stroke="black" stroke-dasharray="3"/>
<text x="{2}" y="17" text-anchor="middle">the faster peer</text>
</svg>
)",
      top + 4, bars, kLeft + kUnit);
}

}  // namespace trailspan::test
