// HANDLECOLLISIONS, for a target that was copied at no known CSN and so may be ahead of the trail.
//
//   the change        the target            what is done
//   insert            has the key           the row is overwritten
//   delete, update    lacks the row         nothing
//   update of a key   lacks the row         the new row is inserted, or overwritten
//   update of a key   has both keys         the old row is deleted, and the new one overwritten
#pragma once

#include "replicat/batch.h"

namespace trailspan::replicat {

// False if the change was rejected for another reason.
bool resolve_collision(const PendingChange& change, const Rejection& rejection, Target& target);

// INSERTMISSINGUPDATES. False unless it is an update that found no row, and tells all of one.
bool insert_missing_row(const PendingChange& change, const Rejection& rejection, Target& target);

}  // namespace trailspan::replicat
