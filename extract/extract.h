// Moves transactions from a database's log to a trail.
//
// The trail is the authority on where to resume, and the source hears only of positions that are
// synced there.
#pragma once

#include "common/process/worker.h"

namespace trailspan {

void run_extract(const process::Worker& worker);

}  // namespace trailspan
