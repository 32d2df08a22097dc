// UNDO: takes a range of a trail back, on an extract's source or a replicat's target.
//
// Invariant: it is one transaction, which commits only if every row still held what the range had
// left there, and no row has lost its parent. So later work is never overwritten.
#pragma once

#include "common/base/command_line.h"

namespace trailspan::replicat {

// Serves one undo::Request from the manager that started this process.
int serve_undo(const Arguments& arguments);

}  // namespace trailspan::replicat
