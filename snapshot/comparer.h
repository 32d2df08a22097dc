// Runs the comparisons of many tables over one pair of snapshots. Hashes are asked for all at once,
// and rows for one table at a time, which bounds the memory.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "snapshot/comparison.h"

namespace trailspan::snapshot {

class Comparer {
 public:
  using Ask = std::function<void(Side, Question)>;

  explicit Comparer(Ask ask) : ask_{std::move(ask)} {}

  // No two may share a table. The comparison must outlive its coming out of take_finished().
  void add(Comparison& comparison);
  // For every answer about a table.
  void take(Side side, const Answer& answer);

  // Null if none has finished since the last call.
  Comparison* take_finished();
  [[nodiscard]] std::size_t unfinished() const { return by_table_[kSource].size(); }

 private:
  void advance(Comparison& comparison);
  void ask(const Comparison& comparison);

  Ask ask_;
  std::array<std::map<TableName, Comparison*>, 2> by_table_;
  std::deque<Comparison*> reading_rows_;  // only the first has asked for them
  std::deque<Comparison*> finished_;
};

}  // namespace trailspan::snapshot
