// Arithmetic, comparisons and logic.
#pragma once

#include "common/expression/call.h"

namespace trailspan::expression {

Term compile_operator(const Call& call);

}  // namespace trailspan::expression
