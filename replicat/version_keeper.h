// The chores of a two-way replicat that concern no single row.
#pragma once

#include "common/process/worker.h"
#include "engines/api/target.h"

namespace trailspan::replicat {

class VersionKeeper {
 public:
  VersionKeeper(const process::Worker& worker, Target& target);

  // Warns if the source's clock is ahead of ours. One that is behind shows at the other site.
  void note(const Begin& begin);
  // A change that is not applied, as when a load holds it. Later local writes must still beat it.
  void pass_over(const Record& record);
  // Before each commit. Has the target forget versions that no change to come can be older than.
  void tend();
  // Has an idle source show how far it has got.
  void idle();

 private:
  const process::Worker& worker_;
  Target& target_;
  bool is_two_way_;
  Version passed_over_{};
  std::optional<Timestamp> reached_;  // by the source's clock
  Interval warning_{10min};
  Interval asking_{1h};
  Interval forgetting_{1h};
};

}  // namespace trailspan::replicat
