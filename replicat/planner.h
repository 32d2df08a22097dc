// Turns changes into the sets of rows that a target applies. Both plans leave the same rows behind.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "replicat/batch.h"

namespace trailspan::replicat {

using Changes = std::span<const PendingChange* const>;

// The target checks no foreign key and runs no code of its own, so tables are independent.
std::map<std::size_t, std::vector<const PendingChange*>> by_lane(
    std::span<const PendingChange> changes);

// What an update or delete overwrites, beside the key.
ColumnList compared_columns(const Route& route, RowChange row);
RowSet single_row(const Route& route, RowChange row);

// The plain plan: one set per change, in source order.
void plan_row_by_row(Changes changes, std::vector<RowSet>& sets);

// The fast plan, for the changes of one target table: the net change of each row, in a few sets.
//
//   first     then      net
//   insert    update    insert of the merged row
//   insert    delete    a check that the key is absent
//   update    update    update of the merged row
//   update    delete    delete
//   delete    insert    update, or both if the target has columns of its own
//
// Deletes go first, then updates, then inserts. A change that fits no line of the table, or touches
// a key that an update has moved, starts a new round of sets. The target may still reject the plan,
// for instance when a unique value changes hands; the plain plan then decides.
//
// Keys are compared as bytes. That follows a row even if its type has several spellings of one
// value, because a source always names a row by the bytes that it has stored.
void plan_net_change(Changes changes, Batch& memory, std::vector<RowSet>& sets);

}  // namespace trailspan::replicat
