// The commands of the trailspan program. Each returns the exit status.
#pragma once

#include "common/base/command_line.h"

namespace trailspan::tool {

int replicate(const Arguments& arguments);
int remove(const Arguments& arguments);
int verify(const Arguments& arguments);
int hold_snapshot(const Arguments& arguments);
int check_parameters(const Arguments& arguments);

}  // namespace trailspan::tool
