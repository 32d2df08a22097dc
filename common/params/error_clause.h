// REPERROR, which is both a parameter and an option of MAP.
#pragma once

#include "common/params/cursor.h"
#include "common/params/settings.h"

namespace trailspan::params {

// Reads what follows the keyword.
void read_error_rule(Cursor& in, Settings& settings, mapping::ErrorRules& rules);

bool is_sqlstate(std::string_view code);

}  // namespace trailspan::params
