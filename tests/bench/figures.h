#pragma once

#include <algorithm>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/support/pipeline.h"

namespace trailspan::test {

inline constexpr int kRounds = 3;

inline double seconds(Instant::duration duration) {
  return std::chrono::duration<double>{duration}.count();
}

inline double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(share * static_cast<double>(values.size())));
}

// In seconds, from calling `start` until the table `finish` has a row.
inline double time_to_finish(Database& target, const std::function<void()>& start) {
  const Instant began = now();
  start();
  while (target.rows("finish").empty()) {
    if (now() > began + 10min) throw std::runtime_error{"a contestant did not finish"};
    std::this_thread::sleep_for(10ms);
  }
  return seconds(now() - began);
}

inline void require_equal(Database& source, Database& target,
                          const std::vector<std::string>& tables) {
  if (const std::string found = difference(source, target, tables); found != kEqual)
    throw std::runtime_error{found};
}

}  // namespace trailspan::test
