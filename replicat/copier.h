// Fills the target's tables with the rows of one snapshot, and then brings them up to date.
//
// The snapshot is announced at its own place in the trail. Changes before that are in it. Those
// after it wait in the trail until all of its tables are there, and are then read again.
#pragma once

#include "engines/api/snapshot.h"
#include "replicat/gate.h"
#include "replicat/load_progress.h"

namespace trailspan::replicat {

class Copier {
 public:
  Copier(const Session& session, TableStates& states) : session_{session}, states_{states} {}

  struct Planned {
    const Table* table = nullptr;
    std::uint64_t rows = 0;
    bool is_split = false;     // by @RANGE
    bool shares_rows = false;  // with other replicats, so its targets must not be emptied
    std::vector<TableName> targets{};
    bool shares_a_target = false;
  };
  // Empties the targets that are ours alone.
  void begin(SnapshotId snapshot, const std::string& csn, std::span<const Planned> tables);
  // For the answers to a request for rows.
  void take(const Answer& answer);
  // The tables that are whole go live, and the others are wanted again.
  void end();

  // The table's changes are passed over from here on, and the other tables go on.
  void fail(const TableName& source, const std::string& why);
  // For a wanted table that no snapshot has.
  void give_up(const TableName& source);
  // DDL is about to change the table, so a snapshot from before that is of no use. Its targets are
  // emptied, since the rows that they have may not fit.
  void start_again(const TableName& source);
  [[nodiscard]] std::string describe() const { return progress_.describe(states_); }

 private:
  void restore_indexes(const TableName& source);
  void leave(const TableName& source);
  void catch_up(const trail::Position& since);

  const Session& session_;
  TableStates& states_;

  LoadProgress progress_;
};

}  // namespace trailspan::replicat
