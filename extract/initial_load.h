// SOURCEISTABLE: sends every row of one snapshot down a trail of its own, and ends.
#pragma once

#include "common/process/worker.h"

namespace trailspan {

void run_initial_load(const process::Worker& worker);

}  // namespace trailspan
