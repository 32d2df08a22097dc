// Checks foreign keys, which the replica role does not.
#pragma once

#include <map>

#include "common/model/table.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// See Target::count_orphans().
std::map<std::string, std::uint64_t> count_orphans(Connection& connection,
                                                   std::span<const TableName> tables);

}  // namespace trailspan::postgres
