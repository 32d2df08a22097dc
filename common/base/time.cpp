#include "common/base/time.h"

#include <fmt/chrono.h>

#include <algorithm>

namespace trailspan {

std::string format_time(Timestamp time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}",
                     fmt::localtime(std::chrono::system_clock::to_time_t(time)));
}

std::string format_duration(Duration duration) {
  const auto seconds = std::max(duration, Duration::zero()) / 1s;
  return fmt::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string format_utc(Timestamp time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:06}Z", fmt::gmtime(second.time_since_epoch().count()),
                     (time - second).count());
}

}  // namespace trailspan
