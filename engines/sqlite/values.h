// Values of the common model on their way into SQLite. docs/types.md has the table.
#pragma once

#include <string>

#include "common/model/dynamic.h"
#include "engines/sqlite/layout.h"

namespace trailspan::sqlite {

// What to bind so that a column of that affinity holds the value exactly; throws Unfit if nothing
// does. The result may point into the cell or into `buffer`.
Dynamic convert(const Column& source, Cell cell, Affinity affinity, std::string& buffer);

}  // namespace trailspan::sqlite
