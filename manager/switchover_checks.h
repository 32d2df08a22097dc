// What must hold before a flow is turned round. Each throws with the cause and the remedy.
#pragma once

#include "manager/flow.h"

namespace trailspan::manager {

// Returns the way back, which is made if need be.
Flow check_both_ways(const Command& command, const Flow& flow, const TablePairs& tables);
// The part of that which a drain may change.
void require_complete_target(const Command& command, const Flow& flow, const TablePairs& tables);

}  // namespace trailspan::manager
