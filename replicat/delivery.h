// Applies a trail to a target, many source transactions to one target transaction.
//
// Invariant: a target commit holds whole source transactions and the checkpoint just after them.
// After a crash of either side: the target's checkpoint says where to resume.
// The home hears of a new trail file only after a durable commit in it, so purging never removes
// a file that a crash of the target could make us need again.
#pragma once

#include <optional>
#include <vector>

#include "replicat/verifier.h"

namespace trailspan::replicat {

class Delivery {
 public:
  // `accept_gaps_at` is the start of the one transaction whose gaps the operator has mended.
  Delivery(const process::Worker& worker, Target& target, const trail::Position& start,
           std::optional<trail::Position> accept_gaps_at);

  // Until a stop is requested, a task's load is whole, or END RUNTIME is reached.
  void run();

 private:
  void step();
  void take(const Begin& begin);
  void take(const Change& change) { applier_.take(change); }
  void take(const Truncate& truncate);
  void take(const Gap& gap);
  void take(Marker marker);
  void take(const Answer& answer);
  void take(const Commit& commit);

  void look_for_job();
  void tend_jobs();
  void commit(Durability durability);
  void report_progress();
  void report_markers();
  bool retreat_to_commit_before(const trail::Position& failed);

  const process::Worker& worker_;
  Target& target_;
  trail::Reader reader_;
  Router router_;
  Applier applier_;
  const Session session_{worker_,  target_, router_,
                         applier_, reader_, [this] { commit(Durability::durable); }};
  std::optional<Loader> loader_{session_};
  std::optional<Verifier> verifier_;
  std::uint64_t job_ = 0;  // the last that was seen
  Interval tending_{200ms};
  std::optional<trail::Position> accept_gaps_at_;
  std::optional<Timestamp> ends_at_;  // or at the end of the trail, whichever comes first

  trail::Position committed_;
  Durability durability_ = Durability::durable;  // of the last commit
  std::optional<trail::Position> commit_at_;
  std::vector<Marker> markers_;  // read, and not yet reported
  bool is_finished_ = false;

  // What the next commit will hold.
  struct Pending {
    process::Progress progress{};
    bool in_transaction = false;
    bool has_marker = false;
    bool has_answer = false;
  } pending_;
};

}  // namespace trailspan::replicat
