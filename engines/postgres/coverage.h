// Checks that the source logs every table that an extract is meant to take. A table that is not
// published sends nothing at all, so only the catalog can tell.
#pragma once

#include "common/mapping/rules.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// Throws if a table that the rules select is not being logged.
void check_coverage(Connection& connection, const mapping::Rules& rules);
// Throws if a rule names a table or schema that is not there, and warns of what cannot be captured.
void check_rules(Connection& connection, const mapping::Rules& rules);

}  // namespace trailspan::postgres
