// Finds the places between transactions, where alone a reader can start, and looks at the last.
#pragma once

#include "common/trail/file_set.h"
#include "common/trail/moment.h"

namespace trailspan::trail {

// Takes the RBA of a checkpoint, or of a transaction's first record. Any other is refused with the
// nearest that would do.
Position position_at(const Name& trail, Location place);

// In front of the first durable transaction at or behind the moment; else the trail's end. The
// trail must have a head.
Position position_of(const Name& trail, const Moment& moment);

// Throws if transactions from that moment on may have been purged.
void require_retained(const Name& trail, const Moment& moment);

// Whether its last durable commit is. False if there is none.
bool ends_encrypted(const Name& trail);

}  // namespace trailspan::trail
