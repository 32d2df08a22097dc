// STATS, which SEND can ask for too.
#pragma once

#include "manager/command.h"

namespace trailspan::manager {

// Reads the options, up to the end of the command.
void show_statistics(Command& command, const GroupPattern& groups);

}  // namespace trailspan::manager
