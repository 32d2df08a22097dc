// Copies the transactions of one trail to another, here or in another home, without decoding rows.
//
// Each commit that it writes holds its place in the input, so the output's tail says where to
// resume.
#pragma once

#include "common/process/worker.h"

namespace trailspan {

void run_pump(const process::Worker& worker);

}  // namespace trailspan
