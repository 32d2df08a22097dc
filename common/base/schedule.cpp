#include "common/base/schedule.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>

namespace trailspan {

Timestamp Schedule::next_after(Timestamp time) const {
  for (int days = 0;; ++days) {
    std::tm fields = fmt::localtime(std::chrono::system_clock::to_time_t(time));
    fields.tm_mday += days;
    fields.tm_hour = hour;
    fields.tm_min = minute;
    fields.tm_sec = 0;
    fields.tm_isdst = -1;
    const Timestamp then{std::chrono::seconds{mktime(&fields)}};
    if (then > time && weekday.value_or(fields.tm_wday) == fields.tm_wday) return then;
  }
}

Alarm::Alarm(std::vector<Schedule> times, Timestamp from) : times_{std::move(times)} { set(from); }

bool Alarm::due(Timestamp time) {
  if (time < next_) return false;
  set(time);
  return true;
}

void Alarm::set(Timestamp from) {
  next_ = Timestamp::max();
  for (const Schedule& each : times_) next_ = std::min(next_, each.next_after(from));
}

}  // namespace trailspan
