#pragma once

#include <chrono>
#include <string>

namespace trailspan {

using Duration = std::chrono::microseconds;
// A moment on the wall clock, for people and for lag.
using Timestamp = std::chrono::sys_time<Duration>;
// A moment on the monotonic clock, for deadlines.
using Instant = std::chrono::steady_clock::time_point;

using namespace std::chrono_literals;

inline Timestamp wall_clock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}
inline Instant now() { return std::chrono::steady_clock::now(); }
inline Duration time_until(Instant deadline) {
  return std::chrono::duration_cast<Duration>(deadline - now());
}

// "2030-01-02 03:04:05", in local time.
std::string format_time(Timestamp time);
// "2030-01-02T03:04:05.000006Z"
std::string format_utc(Timestamp time);
// "131:04:09". Hours never become days, because scripts split on the colons.
std::string format_duration(Duration duration);

// Paces a chore. It is due at once, and then once per period.
class Interval {
 public:
  explicit Interval(Duration period) : period_{period} {}

  bool due() {
    const Instant moment = now();
    if (moment < next_) return false;
    next_ = moment + period_;
    return true;
  }

 private:
  Duration period_;
  Instant next_{};
};

}  // namespace trailspan
