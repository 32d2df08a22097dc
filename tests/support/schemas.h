// Databases' schemas, in forms that can be compared.
#pragma once

#include "tests/support/database.h"

namespace trailspan::test {

// The user's tables in the usual schema, in order.
std::vector<std::string> table_names(Database& database);
// Each of those with its columns' names and its primary key, which every engine has alike.
Rows shapes(Database& database);
// The first row in which their tables differ. Across engines a rebuilt table keeps its columns'
// order.
std::string difference_by_names(Database& source, Database& target);
// All that the engine's own tools would make it from, without what Trailspan keeps there.
std::string full_schema(Database& database);

}  // namespace trailspan::test
