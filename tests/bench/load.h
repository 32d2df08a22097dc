// The first copy, and the comparison, beside the tools that people use for them.
#pragma once

#include "tests/support/postgres.h"

namespace trailspan::test {

void measure_loads(PostgresServer& source, PostgresServer& target);
// Memory at ten times the size, and a repair among millions of rows.
void measure_large_load(PostgresServer& source, PostgresServer& target);

}  // namespace trailspan::test
