// Values whose cells say what they hold, on their way into typed columns. docs/types.md has the
// table.
#pragma once

#include <string>

#include "common/model/dynamic.h"

namespace trailspan::postgres {

// The text that a column of that type reads as the same value. Throws Unfit if the value is of
// another kind, or if the server would guess at its meaning. The server checks the rest.
std::string dynamic_text(const Dynamic& value, ValueType target);

}  // namespace trailspan::postgres
