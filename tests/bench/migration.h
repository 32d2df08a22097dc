// Changing a schema, and moving an application.
#pragma once

#include "tests/support/postgres.h"

namespace trailspan::test {

// What the event triggers cost a statement, and how soon the target has followed.
void measure_ddl(PostgresServer& source, PostgresServer& target);
// How long writes pause under pgbench.
void measure_switchover(PostgresServer& source, PostgresServer& target);

}  // namespace trailspan::test
