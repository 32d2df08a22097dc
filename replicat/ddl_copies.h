// Which of a target's objects stand for one of the source's, before and after DDL.
#pragma once

#include "common/mapping/rules.h"
#include "replicat/table_states.h"

namespace trailspan::replicat {

struct Copy {
  // Nothing on a side where the object is not there, or is not taken.
  std::optional<TableName> from{};
  std::optional<TableName> to{};
  const mapping::Rule* rule = nullptr;  // null unless a MAP takes it
  bool changes_rule = false;            // so other rows may belong in it now
};

// One for each target of the object's MAPs. `has_partitions`: a partition has a copy of its own.
std::vector<Copy> find_copies(const mapping::Rules& rules, Target& target, const DdlObject& object,
                              bool has_partitions);

// Why a MAP's target must not follow the DDL of that table; empty if it may.
std::string_view hindrance(const mapping::Rules& rules, const mapping::Rule& rule,
                           const TableName& source, const TableStates& known);

// For a name that the source's SQL refers to.
TableName find_counterpart(const mapping::Rules& rules, const Dialect& dialect,
                           const TableName& name);

// Whether another source table's rows may be there too.
bool may_share_target(const mapping::Rules& rules, const mapping::Rule& rule,
                      const TableName& source, const TableStates& known);

}  // namespace trailspan::replicat
