// Runs a LOAD: gets a snapshot, decides which of its tables to copy, and has the missing ones
// created. It goes on by itself for as long as any table is wanted, whatever crashes.
//
// A task's loader asks for nothing, and takes whatever snapshot its trail holds.
#pragma once

#include "engines/api/create_tables.h"
#include "replicat/copier.h"
#include "replicat/remote_snapshot.h"

namespace trailspan::replicat {

class Loader {
 public:
  explicit Loader(const Session& session);

  bool admits(const Record& record, std::string_view csn) { return gate_.admits(record, csn); }
  void start(const Job& job);
  // False if the answer is for another.
  bool take(const Answer& answer);
  // Call it between two source transactions, and at once after one with an answer for it.
  void tend();
  // Call it before each commit.
  void write_states() { states_.write(); }

  [[nodiscard]] bool is_busy() const {
    return remote_ || gate_.job() || paused_until_ || is_asked_;
  }

  // For DDL, which is applied at its place in the trail whatever a table's load is doing.
  TableStates& states() { return states_; }
  bool holds(const TableName& source, std::string_view csn) { return gate_.holds(source, csn); }
  // The first load may have found the schema as it was some time after the trail's start.
  [[nodiscard]] bool is_setting_up() const {
    return gate_.job() && gate_.job()->only_new && !has_seen_all_;
  }
  // Empties the table's targets, and has them filled from a later snapshot.
  void reload(const TableName& source);

  [[nodiscard]] bool has_failed(const TableName& source) {
    return states_[source].phase == LoadPhase::failed;
  }
  // Empty unless a table is being left out.
  [[nodiscard]] std::string describe_failures() const {
    return replicat::describe_failures(states_);
  }
  // The earliest place in the trail that it will read again.
  [[nodiscard]] std::optional<trail::Position> needs_trail_from() const;
  // Ends a task, whose load has been sent whole. Throws unless all of it has arrived.
  void finish_task();

 private:
  struct Listing {
    SnapshotId snapshot{};
    std::string csn{};
    std::vector<Copier::Planned> tables{};
  };

  [[nodiscard]] bool any_is(LoadPhase phase) const;
  void plan(Listing listing);
  void choose(std::vector<Copier::Planned>& tables);
  void want_siblings(const std::map<TableName, std::vector<Copier::Planned*>>& sources_of);
  bool ask_for_outlines(std::span<const Copier::Planned> tables);
  void take_outline(const Answer& answer);
  void create_missing_tables();
  void end_snapshot();
  void finish_job();
  void run_checks();

  const Session& session_;
  const bool is_task_ = session_.worker.group.is_task;
  TableStates states_;
  Gate gate_{session_, states_};
  Copier copier_{session_, states_};

  std::optional<RemoteSnapshot> remote_;
  std::optional<Listing> listing_;  // while its transaction is read
  bool has_planned_ = false;        // with the present snapshot
  bool is_lost_ = false;
  bool is_asked_ = false;  // by reload(), since the last tend()
  std::optional<Instant> paused_until_;
  std::map<TableName, std::vector<TableName>> awaited_outlines_;  // each with the tables to create
  std::vector<NewTable> new_tables_;

  bool has_seen_all_ = false;  // every table has been considered for the job
  Job::Outcome outcome_;
  Interval reporting_{1s};
};

}  // namespace trailspan::replicat
