// The administrator's tools.
#pragma once

#include "tests/support/postgres.h"

namespace trailspan::test {

// INFO ALL in a crowded home.
void measure_info();
// Finding a time and a CSN in a long trail.
void measure_search();
// logdump, reverse and UNDO, beside the extract that wrote their trail.
void measure_tools(PostgresServer& source, PostgresServer& target);

}  // namespace trailspan::test
