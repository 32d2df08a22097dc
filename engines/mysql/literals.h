// Values as SQL. Even a strict server rounds decimals and times, and bends labels and years, so
// whether a value fits exactly is decided here.
#pragma once

#include <string>

#include "common/model/row.h"
#include "engines/mysql/types.h"

namespace trailspan::mysql {

// Throws Unfit if a column of that type would hold another value.
void append_literal(std::string& sql, const Column& source, Cell cell, const Type& target);

}  // namespace trailspan::mysql
