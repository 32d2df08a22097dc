#pragma once

#include "manager/command.h"

namespace trailspan::manager {

// Reads one command from ggsci, runs it and answers. `daemon` is null if no manager is running.
void serve_command(net::Channel client, Supervisor& supervisor, const Daemon* daemon);

}  // namespace trailspan::manager
