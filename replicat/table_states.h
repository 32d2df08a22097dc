// Where each source table stands with its load. The states are kept on the target, and change in
// the same transactions as its rows and checkpoint, so a crash never parts them.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/mapping/rules.h"
#include "engines/api/target.h"

namespace trailspan::replicat {

// The numbers are stored on the target.
enum class LoadPhase : std::uint8_t {
  live = 0,     // its changes are applied
  wanted = 1,   // they are passed over, since a snapshot is to come that holds them
  copying = 2,  // the snapshot's rows are arriving; later changes wait in the trail
  copied = 3,   // the rows are there, and the changes still wait
  failed = 4,   // its changes are passed over until it is loaded again
};

struct TableState {
  [[nodiscard]] bool has_snapshot() const {
    return phase == LoadPhase::copying || phase == LoadPhase::copied;
  }
  [[nodiscard]] bool is_loading() const { return has_snapshot() || phase == LoadPhase::wanted; }

  LoadPhase phase = LoadPhase::live;
  bool is_ours = false;   // the target held no rows but those that this replicat gave it
  std::uint64_t job = 0;  // that last asked for its load
  SnapshotId snapshot{};
  std::string csn{};
  std::uint64_t expected_rows = 0;
  std::uint64_t rows = 0;
  std::optional<trail::Position> waiting_since{};  // just before its first change that waits
  std::vector<std::string> rebuild{};              // the statements that bring its indexes back
  std::string failure{};

  // For DDL
  bool is_gone = false;               // and so has no state on the target
  bool is_left_behind = false;        // its source has taken a name that is not mapped
  std::vector<std::string> checks{};  // statements that may succeed once no table is being loaded
  std::string observed{};             // its last outline, from a source that tells of no DDL
};

class TableStates {
 public:
  // Leaves out the tables that `rules` no longer take.
  TableStates(Target& target, std::string owner, const mapping::Rules& rules);

  // References stay valid.
  TableState& operator[](const TableName& source) { return states_[source]; }
  auto begin() { return states_.begin(); }
  auto end() { return states_.end(); }
  [[nodiscard]] auto begin() const { return states_.begin(); }
  [[nodiscard]] auto end() const { return states_.end(); }

  // The earliest place at which changes wait.
  [[nodiscard]] std::optional<trail::Position> waiting_since() const;

  void want(const TableName& source);
  // Its table is gone.
  void remove(const TableName& source);
  void save(const TableName& source) {
    states_[source].is_gone = false;
    changed_.insert(source);
  }
  // Call it before each commit: writes those that were saved.
  void write();
  void remove_all();

 private:
  Target& target_;
  std::string owner_;
  std::map<TableName, TableState> states_;
  std::set<TableName> changed_;
  std::vector<Instantiation> unmapped_;  // to be written once
};

}  // namespace trailspan::replicat
