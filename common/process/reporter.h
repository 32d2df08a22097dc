// What a running process adds to its report: REPORTCOUNT, REPORT and REPORTROLLOVER.
#pragma once

#include "common/params/settings.h"
#include "common/process/statistics.h"

namespace trailspan::process {

class Reporter {
 public:
  Reporter(Statistics& statistics, params::Reporting rules);

  // Does what is due.
  void tend();
  void write_statistics();

 private:
  void write_count(std::uint64_t records);

  Statistics& statistics_;
  params::Reporting rules_;
  Alarm statistics_alarm_{rules_.statistics};
  Alarm rollover_alarm_{rules_.rollovers};
  Instant started_ = now();
  Instant counted_at_ = started_;
  std::uint64_t counted_ = 0;
};

}  // namespace trailspan::process
