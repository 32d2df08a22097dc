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
  void begin(const Begin& begin, const trail::Position& start);
  // Each takes a change of the source's. If an expression fails for it, they throw an
  // expression::EvaluationError, and that destination has taken nothing.
  void take(const Change& change);
  void take(const Destination& destination, const Change& change);
  // Sends a change that `failed` would not take to its table for exceptions, which it must have.
  void take_exception(const Destination& failed, const Change& change, expression::LastError error);
  // For a change that is in the terms of the destination's route already.
  void take_mapped(const Destination& destination, const Change& change);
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
  void load(const Destination& destination, RowRun rows);

  Target& target_;
  Router& router_;
  process::Statistics& statistics_;
  Method method_;

  std::vector<Truncate> truncates_;  // come after all that was flushed, and before the batch
  Batch batch_;
  expression::Occasion occasion_;
  std::uint64_t operations_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace trailspan::replicat
