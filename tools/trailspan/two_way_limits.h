// What "the last writer wins" cannot settle, since it looks at one row at a time.
#pragma once

#include "engines/api/snapshot.h"

namespace trailspan::tool {

// One line for each kind of case, which names the tables that have it.
std::vector<std::string> describe_two_way_limits(Snapshot& source);

}  // namespace trailspan::tool
