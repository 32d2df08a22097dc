// Reads what follows COMPARECOLS, GETBEFORECOLS and RESOLVECONFLICT.
#pragma once

#include "common/mapping/conflict_rules.h"
#include "common/params/cursor.h"

namespace trailspan::params {

std::vector<mapping::NamePattern> read_column_list(Cursor& in);
// For an operation that it does not name, only the key counts.
mapping::ComparedColumns read_compared_columns(Cursor& in);
void read_resolution(Cursor& in, mapping::ConflictRules& rules);

}  // namespace trailspan::params
