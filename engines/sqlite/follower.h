// Follows a database's log from commit to commit, without ever writing to it or holding up a
// writer.
//
// Invariant: the steps that poll() returns lead from the shadow to a state that the source has been
// in. Each is exactly one commit, unless the log could not be followed; then one step makes up for
// all that was missed.
#pragma once

#include <optional>
#include <vector>

#include "common/base/time.h"
#include "engines/sqlite/shadow.h"
#include "engines/sqlite/wal.h"

namespace trailspan::sqlite {

class Follower {
 public:
  struct Steps {
    std::vector<Shadow::Step> steps{};
    bool is_net = false;
  };

  // `position` is the place in the log at which the source was equal to the shadow.
  Follower(const Path& database, Shadow& shadow, const WalPosition& position)
      : wal_{database}, shadow_{shadow}, position_{position} {}

  // Stages all that has been committed since the last call.
  Steps poll();
  // Call it when there is time to spare. A pin keeps the log from starting over, so once the log is
  // long this lets go for the application's own checkpoint.
  void make_way();

  [[nodiscard]] const WalPosition& position() const { return position_; }

 private:
  using StepList = std::vector<Shadow::Step>;

  std::optional<Steps> read_up_to(const WalIndex& index);
  void warn_of_long_log();
  std::optional<StepList> follow(const WalIndex& index);
  bool finish_earlier_log(const WalIndex& index, StepList& steps);
  void add(const Frame& frame, StepList& steps);
  std::optional<Shadow::Step> compare_all(const WalIndex& index);

  Wal wal_;
  Shadow& shadow_;
  WalPosition position_;
  std::optional<WalIndex> seen_;  // at the last poll
  FrameNumber next_wait_at_ = 0;
  std::uint64_t warn_at_ = 256 * kMegabyte;
  Interval replacement_check_{100ms};
};

}  // namespace trailspan::sqlite
