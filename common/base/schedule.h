// Chores that are due at a time of day.
#pragma once

#include <optional>
#include <vector>

#include "common/base/time.h"

namespace trailspan {

// In local time.
struct Schedule {
  std::optional<int> weekday{};  // Sunday is 0; every day if there is none
  int hour = 0;
  int minute = 0;

  [[nodiscard]] Timestamp next_after(Timestamp time) const;
};

class Alarm {
 public:
  explicit Alarm(std::vector<Schedule> times = {}, Timestamp from = wall_clock());
  // True once, however many of its times have passed.
  bool due(Timestamp time = wall_clock());

 private:
  void set(Timestamp from);

  std::vector<Schedule> times_;
  Timestamp next_;
};

}  // namespace trailspan
