// Does on the target what the source's foreign keys have done without logging it.
//
// Each table that a cascade may have reached comes as a Gap, and the first says what has happened.
// A gap is closed only if every way to its table leads through plain copies that are in step with
// the trail. Otherwise it is a gap like any other.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "common/model/cascade.h"
#include "replicat/session.h"
#include "replicat/table_states.h"

namespace trailspan::replicat {

class Cascader {
 public:
  // Whether a source table's changes are being applied at this place in the trail.
  using IsInStep = std::function<bool(const TableName&)>;

  Cascader(const Session& session, IsInStep is_in_step)
      : session_{session}, is_in_step_{std::move(is_in_step)} {}

  // False if it stays open.
  bool close(const Gap& gap, const TableStates& states);

 private:
  // Parents that have all been deleted, or one that has got another key.
  struct Parents {
    std::vector<Column> key{};
    std::vector<std::string> before{};
    std::string after{};
  };
  struct Children;

  void find_copies(const TableStates& states);
  void follow(const Cascade::Link& link, const Parents& parents);
  Children find(const Cascade::Link& link, const Parents& parents);
  void change(const Cascade::Link& link, const Parents& parents, const Children& children);
  void pass_on(const Cascade::Link& link, const Table& table, std::span<const Change> changes);

  const Session& session_;
  IsInStep is_in_step_;
  Cascade cascade_;
  std::map<TableName, TableName> copies_;  // of the tables whose gaps can be closed
};

}  // namespace trailspan::replicat
