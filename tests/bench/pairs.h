#pragma once

#include "tests/support/postgres.h"

namespace trailspan::test {

// One backlog, from each engine to each.
void measure_pairs(PostgresServer& source, PostgresServer& target);

}  // namespace trailspan::test
