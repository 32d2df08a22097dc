// What a target's table means for those who write to it.
#pragma once

#include <map>
#include <span>
#include <string>

#include "engines/api/target.h"
#include "engines/mysql/definition.h"

namespace trailspan::mysql {

// A replicat's sessions set it, so that triggers can tell them from the application's.
inline constexpr std::string_view kReplicatVariable = "@trailspan_replicat";

Definition read_definition(Connection& connection, const TableName& table);

// Throws if writing to it would not be safe.
TargetTable describe_table(Connection& connection, const Definition& table);

// The foreign keys of other tables that refer to this one, each with its table.
std::vector<std::pair<TableName, std::string>> find_referrers(Connection& connection,
                                                              const TableName& table);

// See Target.
std::vector<TableName> find_tables(Connection& connection, const TableName& name);
std::map<std::string, std::uint64_t> count_orphans(Connection& connection,
                                                   std::span<const TableName> tables);

}  // namespace trailspan::mysql
