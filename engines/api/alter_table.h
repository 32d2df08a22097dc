// The statements that take a target's table from one outline to the next.
#pragma once

#include "engines/api/table_sql.h"
#include "engines/api/target.h"

namespace trailspan {

struct TableAlteration {
  TableName from{};  // on the target; the steps are for after it has been renamed
  TableName to{};
  Outline before{};
  Outline after{};
  bool omits_indexes = false;
  bool is_observed = false;  // see DdlObject
};

struct AlterationPlan {
  std::vector<DdlStep> steps{};
  bool needs_new_rows = false;  // the steps are for an empty table, which is to be loaded again
};

AlterationPlan plan_alteration(Target& target, const Dialect& dialect, TableAlteration alteration,
                               const FindParent& find_parent);

// Other tables' foreign keys to it go too.
std::vector<DdlStep> plan_drop(const Dialect& dialect, const TableName& table);

}  // namespace trailspan
