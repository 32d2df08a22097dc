// One direction of replication that lies wholly in this home: an extract, any pumps, and a
// replicat.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "manager/command.h"

namespace trailspan::manager {

// A source's table, and the target's that is its copy.
using TablePairs = std::map<TableName, TableName>;

struct Flow {
  // Throws if the replicat's trail comes from elsewhere.
  Flow(const Command& command, const GroupName& last);

  [[nodiscard]] const GroupName& replicat() const { return groups.front(); }
  [[nodiscard]] const GroupName& extract() const { return groups.back(); }
  // Why it cannot be switched over.
  [[nodiscard]] Error refusal(std::string cause, std::string remedy) const;

  std::vector<GroupName> groups;           // the replicat first
  std::vector<params::Settings> settings;  // one per group
  DatabaseAddress source;
  DatabaseAddress target;
};

bool is_retired(const Command& command, const GroupName& name);

// Throws unless each table that it carries is a whole and plain copy, which it is able to write.
TablePairs copied_tables(const Flow& flow);

// The replicat that runs the other way, if there is one.
std::optional<GroupName> find_reverse(const Command& command, const Flow& flow);
// Writes the parameter files and adds the groups that the way back still lacks, as retired ones.
Flow make_reverse(const Command& command, const Flow& flow, const TablePairs& tables);

}  // namespace trailspan::manager
