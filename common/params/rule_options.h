// What may follow the table's name in a TABLE or a MAP.
#pragma once

#include "common/params/cursor.h"
#include "common/params/settings.h"

namespace trailspan::params {

// Each reads what follows its keyword, up to the semicolon.
void read_table(Cursor& in, Settings& settings);
void read_map(Cursor& in, Settings& settings);

}  // namespace trailspan::params
