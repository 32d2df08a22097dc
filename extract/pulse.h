// Has the source commit a heartbeat at the home's period, and marks it as one when it comes back.
#pragma once

#include "common/process/worker.h"
#include "engines/api/source.h"

namespace trailspan {

// Other extracts of the same database see it too, and to them it is a marker like any other.
class Pulse final : public RecordSink {
 public:
  Pulse(const process::Worker& worker, Source& source, RecordSink& output)
      : worker_{worker}, source_{source}, output_{output} {}

  void write(const Record& record) override;
  // Only while all that the source has passed on is synced and acknowledged.
  void tend();

 private:
  const process::Worker& worker_;
  Source& source_;
  RecordSink& output_;
  const Marker own_{worker_.group.id};
  Duration period_ = worker_.monitor.status().checkpoint.heartbeat.period;
  Instant next_;
  Interval looking_{250ms};
};

}  // namespace trailspan
