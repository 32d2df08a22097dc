// TABLE, MAP and their excludes. Each function reads what follows its keyword.
#pragma once

#include "common/params/cursor.h"
#include "common/params/settings.h"

namespace trailspan::params {

void read_table(Cursor& in, Settings& settings);
void read_map(Cursor& in, Settings& settings);
void read_exclude(Cursor& in, Settings& settings);

}  // namespace trailspan::params
