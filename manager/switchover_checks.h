// What must hold before SWITCHOVER may go on. Each check throws if it does not.
#pragma once

#include "manager/live_side.h"

namespace trailspan::manager {

// The way back is there but idle, could be captured, and carries just the same tables.
void check_way_back(const Command& command, LiveSide& live, const TablePairs& tables,
                    const Half& applying, const Half& reverse);

// Nothing was discarded, and no sequence will be left behind.
void require_complete_target(const Command& command, const Half& applying, const LiveFacts& source,
                             const TablePairs& tables);

}  // namespace trailspan::manager
