// Turns records into writes in the target's open transaction.
#pragma once

#include <vector>

#include "common/params/settings.h"
#include "replicat/apply.h"

namespace trailspan::replicat {

class Applier {
 public:
  Applier(Target& target, Router& router, process::Statistics& statistics, Method method)
      : target_{target}, router_{router}, statistics_{statistics}, method_{method} {}

  // Names the transaction that the following records belong to. `start` lies just before it.
  void begin(std::string_view csn, const trail::Position& start) { batch_.begin(csn, start); }
  void take(const Change& change);
  void take(const Destination& destination, const Change& change);
  // Returns a gap if a target lacks the partition that is meant.
  std::optional<Gap> take(const Truncate& truncate);
  // Inserts at once, and ahead of whatever is waiting.
  void load(const Table& table, RowRun rows);

  // Sends all that is waiting.
  void flush();
  // Forgets it.
  void clear();
  // Since the last clear().
  [[nodiscard]] std::uint64_t operations() const { return operations_; }

 private:
  Target& target_;
  Router& router_;
  process::Statistics& statistics_;
  Method method_;

  std::vector<Truncate> truncates_;  // come after all that was flushed, and before the batch
  Batch batch_;
  std::uint64_t operations_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace trailspan::replicat
