// Applies a trail to a target, many source transactions to one target transaction.
//
// Invariant: a target commit holds whole source transactions and the checkpoint just after them.
// Only DDL that commits by itself breaks one up; see halfway.h.
// After a crash of either side: the target's checkpoint says where to resume.
// The home hears of a new trail file only after a durable commit in it, so purging never removes
// a file that a crash of the target could make us need again.
#pragma once

#include <optional>
#include <vector>

#include "common/process/table_listing.h"
#include "common/process/window.h"
#include "replicat/cascader.h"
#include "replicat/discard_file.h"
#include "replicat/halfway.h"
#include "replicat/overlap.h"
#include "replicat/schema_follower.h"
#include "replicat/verdict.h"
#include "replicat/verifier.h"
#include "replicat/version_keeper.h"

namespace trailspan::replicat {

// What START has let the process pass. Each place is the start of one transaction.
struct Exemptions {
  std::optional<trail::Position> gaps_at{};  // the operator has mended them
  bool skips_next = false;
  std::optional<trail::Position> skips_at{};
};

class Delivery {
 public:
  Delivery(const process::Worker& worker, Target& target, const trail::Position& start,
           process::Window& window, Exemptions& exemptions, DiscardFile& discards);

  // Until a stop is requested, a task's load is whole, or END is reached.
  void run();

 private:
  void step();
  void wait();
  bool look_ahead();
  void await_rest_of_transaction();
  bool admits(const Record& record);
  bool is_told_to_skip();
  void restart_verifier();
  void react(const Rejected& rejected);
  void give_way(const Yielded& yielded);
  void rewind();
  void find_halfway();
  [[nodiscard]] bool is_behind_halfway() const;
  void commit_halfway(std::string steps);
  void take(const Begin& begin);
  void take(const Change& change) { applier_.take(change); }
  void take(const Truncate& truncate);
  void take(const Gap& gap);
  void take(const Ddl& ddl);
  void take(const SequenceValue& reached);
  void take(Marker marker);
  void take(const Answer& answer);
  void take(const Commit& end);

  void look_for_job();
  void tend_jobs();
  bool leave_to_twin();
  bool await_twin();
  void require_twin_done();
  void commit(Durability durability);
  void report_progress();
  void report_start();
  void report_markers();
  bool retreat_to_commit_before(const trail::Position& failed);

  const process::Worker& worker_;
  Target& target_;
  trail::Reader reader_;
  Router router_;
  Discards discards_;
  Applier applier_;
  const Session session_{worker_,  target_, router_,
                         applier_, reader_, [this] { commit(Durability::durable); }};
  std::optional<Loader> loader_{session_};
  std::optional<SchemaFollower> schema_{std::in_place, session_, *loader_};
  std::optional<Verifier> verifier_;
  Cascader cascader_{session_, [this](const TableName& table) {
                       return loader_->admits(Truncate{table}, pending_.progress.csn);
                     }};
  std::optional<Halfway> halfway_;
  std::uint64_t job_ = 0;  // the last that was seen
  Interval tending_{200ms};
  process::TableListing listing_{worker_};
  VersionKeeper versions_{worker_, target_};
  // Fewer for a while, if the target's application wants the same rows.
  std::uint64_t operations_per_commit_ = worker_.settings.operations_per_commit;
  std::optional<Instant> yielding_since_;
  process::Window& window_;
  Exemptions& exemptions_;
  Verdict verdict_{worker_.group};
  bool is_skipping_ = false;        // the transaction lies before the window, or is excluded
  bool is_at_last_commit_ = false;  // of a trail that will never grow

  trail::Position committed_;
  Durability durability_ = Durability::durable;  // of the last commit
  std::optional<trail::Position> commit_at_;
  std::optional<trail::Position>
      stalled_at_;               // the transaction there is read only once it is whole
  std::vector<Marker> markers_;  // read, and not yet reported
  bool is_finished_ = false;

  // What the next commit will hold.
  struct Pending {
    process::Progress progress{};
    bool in_transaction = false;
    bool has_marker = false;
    bool must_last = false;  // it is to be committed at once, and durably
    bool has_answer = false;
    bool has_ddl = false;
  } pending_;

  // What the twin is to commit before that.
  struct Ahead {
    trail::Position end{};
    process::Statistics::Uncommitted counts{};
  } ahead_;
  Overlap overlap_{target_, router_};
};

}  // namespace trailspan::replicat
