#pragma once

#include "tests/support/postgres.h"

namespace trailspan::test {

// The insert workload, beside kcat sending messages like its own.
void measure_kafka(PostgresServer& server);

}  // namespace trailspan::test
