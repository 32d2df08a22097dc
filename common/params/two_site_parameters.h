// The syntax for two sites that replicate into each other: cutting loops, and TWOWAY.
#pragma once

#include "common/params/cursor.h"
#include "common/params/settings.h"

namespace trailspan::params {

// What follows SETTAG.
void read_own_tag(Cursor& in, Settings& settings);
// Those of TRANLOGOPTIONS that leave transactions out.
void read_loop_options(Cursor& in, Settings& settings);

}  // namespace trailspan::params
