// Holds the options of TABLE against the source's tables when an extract starts. By the time that a
// table changes, the log might already lack what they need.
#pragma once

#include "common/mapping/rules.h"
#include "common/model/database_address.h"

namespace trailspan {

// Throws for the first statement that does not fit.
void check_statements(const DatabaseAddress& database, const mapping::Rules& rules);

// As the log would now give them.
std::vector<Table> logged_definitions(const DatabaseAddress& database, const mapping::Rules& rules);

}  // namespace trailspan
