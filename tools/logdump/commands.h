// Each command of logdump, described once for parsing, HELP and spelling suggestions.
#pragma once

#include "common/params/cursor.h"
#include "tools/logdump/session.h"

namespace trailspan::logdump {

// Takes only the command's own words, since another may follow on the same line.
void run_command(params::Cursor& in, Session& session);

}  // namespace trailspan::logdump
