// Applies a trail to a target, many source transactions to one target transaction.
//
// Invariant: a target commit holds whole source transactions and the checkpoint just after them.
// After a crash of either side: the target's checkpoint says where to resume.
// The home hears of a new trail file only after a durable commit in it, so purging never removes
// a file that a crash of the target could make us need again.
#pragma once

#include <optional>
#include <vector>

#include "common/process/worker.h"
#include "common/trail/reader.h"
#include "replicat/apply.h"

namespace trailspan::replicat {

class Delivery {
 public:
  // `accept_gaps_at` is the start of the one transaction whose gaps the operator has mended.
  Delivery(const process::Worker& worker, Target& target, Router& router,
           const trail::Position& start, std::optional<trail::Position> accept_gaps_at);

  // Until a stop is requested.
  void run();

 private:
  void step();
  void take(const Begin& begin);
  void take(const Change& change);
  void take(const Truncate& truncate);
  void take(const Gap& gap);
  void take(Marker marker);
  void take(const Commit& commit);
  void flush();
  void commit(Durability durability);
  bool retreat_to_commit_before(const trail::Position& failed);

  const process::Worker& worker_;
  Target& target_;
  Router& router_;
  trail::Reader reader_;
  std::optional<trail::Position> accept_gaps_at_;

  trail::Position committed_;
  Durability durability_ = Durability::durable;  // of the last commit
  std::optional<trail::Position> commit_at_;

  // What the next commit will hold.
  struct Pending {
    process::Progress progress{};
    std::uint64_t operations = 0;
    std::vector<Truncate> truncates{};  // come after all that was flushed, and before the batch
    std::vector<Marker> markers{};
    bool in_transaction = false;
  } pending_;
  Batch batch_;
};

}  // namespace trailspan::replicat
