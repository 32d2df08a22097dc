// What a server or a user lacks for replication, found without changing anything.
#pragma once

#include <optional>
#include <vector>

#include "common/mapping/rules.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

void require_replication_role(Connection& connection);
void require_superuser_for_versions(Connection& connection);

std::vector<Error> find_source_obstacles(Connection& connection, const mapping::Rules& rules);
std::optional<Error> find_target_obstacle(Connection& connection, const TableName& table);

}  // namespace trailspan::postgres
