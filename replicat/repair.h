// Mends the rows in which a table differed at some earlier place in the trail.
//
// Replicat has gone on since, so the changes in between are read again first. A value that they
// have overwritten is left alone, and a row that they have moved or removed is left for the next
// comparison. Rows without a key need no such care: adding or removing one commutes with any
// change.
#pragma once

#include "replicat/session.h"
#include "snapshot/comparison.h"

namespace trailspan::replicat {

// Writes in the target's open transaction. Returns how many of the differences are now gone.
std::size_t repair(const Session& session, const snapshot::Comparison& comparison,
                   const Destination& destination, const trail::Position& compared_at);

}  // namespace trailspan::replicat
