// Dates and times, from their text encodings to Debezium's. Each throws Unfit for what is none.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace trailspan::kafka {

// Since 1970.
std::int32_t days_of(std::string_view date);
std::int64_t microseconds_of(std::string_view timestamp);
std::int64_t microseconds_of_binary(std::string_view timestamp);
// Of a time of day, or of an interval, in which a month is a twelfth of 365.25 days.
std::int64_t length_of(std::string_view interval);
// In ISO 8601, and in UTC.
std::string zoned_timestamp(std::string_view instant);
std::string zoned_time(std::string_view time);

// What stands for an infinite timestamp, at any precision.
inline constexpr std::int64_t kInfinity = 9'223'372'036'825'200'000;
inline constexpr std::int64_t kMinusInfinity = -9'223'372'036'832'400'000;

}  // namespace trailspan::kafka
