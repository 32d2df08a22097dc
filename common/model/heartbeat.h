// Markers that an extract commits by itself. While they arrive on time, a group that has nothing to
// read is not behind; once one is overdue, it is, even if the trouble lies in another home.
#pragma once

#include <optional>

#include "common/base/time.h"
#include "common/model/request.h"

namespace trailspan {

inline constexpr std::chrono::seconds kLongestHeartbeatPeriod = 24h;

// It says when the next one follows; zero if none does. Other markers are random, or zero.
inline Marker heartbeat(Duration period) {
  return Marker{static_cast<std::uint64_t>(period / 1s) + 1};
}

// Nothing unless it is a heartbeat.
inline std::optional<Duration> heartbeat_period(Marker marker) {
  if (marker < heartbeat({}) || marker > heartbeat(kLongestHeartbeatPeriod)) return std::nullopt;
  return (static_cast<std::int64_t>(marker) - 1) * 1s;
}

}  // namespace trailspan
