// Tells the rows that really differ from those that were only on their way.
//
// Two databases that are compared from outside have no common position, so their snapshots are of
// different moments. A row is cleared once it is found equal. One that keeps changing on both sides
// may never be; it is cleared unless a value that stood still on the source is wrong throughout.
#pragma once

#include <map>
#include <string>

#include "common/base/time.h"
#include "snapshot/comparison.h"

namespace trailspan::tool {

class Suspects {
 public:
  // Call it after each comparison. It takes the cleared rows out of the differences.
  void review(snapshot::Comparison& comparison);

  // Whether what is left has differed for long enough to count.
  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] std::size_t moving_rows() const { return moving_rows_; }

 private:
  struct Suspect {
    snapshot::Difference first;
    ColumnList wrong_throughout{};
    bool source_moved = false;
    bool target_moved = false;
  };

  bool is_moving(const snapshot::Comparison& comparison, const snapshot::Difference& difference);

  std::map<std::string, Suspect> by_key_;
  std::size_t left_ = 0;
  std::size_t moving_rows_ = 0;
  int reviews_ = 0;
  Instant last_progress_ = now();
  Instant last_review_;
  std::uint64_t target_hash_ = 0;
  bool target_is_live_ = false;
};

}  // namespace trailspan::tool
