// The options of TABLE and MAP that hold expressions. Each function reads what follows its keyword.
#pragma once

#include "common/mapping/rules.h"
#include "common/params/cursor.h"

namespace trailspan::params {

mapping::ColumnMap read_column_map(Cursor& in);
std::vector<mapping::Assignment> read_tokens(Cursor& in);
mapping::Filter read_filter(Cursor& in);

}  // namespace trailspan::params
