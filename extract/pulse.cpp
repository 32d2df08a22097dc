#include "extract/pulse.h"

#include "common/model/heartbeat.h"

namespace trailspan {

void Pulse::write(const Record& record) {
  const auto* marker = std::get_if<Marker>(&record);
  if (marker != nullptr && *marker == own_) {
    output_.write(heartbeat(period_));
  } else {
    output_.write(record);
  }
}

void Pulse::tend() {
  if (!looking_.due()) return;
  const Duration period = worker_.catalog.heartbeat_period();
  if (std::exchange(period_, period) == period && (period == 0s || now() < next_)) return;
  next_ = now() + period;
  source_.mark(own_);
}

}  // namespace trailspan
