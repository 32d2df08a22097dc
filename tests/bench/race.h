// Trailspan beside PostgreSQL's own replication, on one source.
#pragma once

#include "tests/bench/workloads.h"

namespace trailspan::test {

struct Servers {
  explicit Servers(bool for_pglogical = false);

  PostgresServer source;
  PostgresServer target;
};

// Returns how many times faster Trailspan was than the best of its peers.
double measure_backlog(const Workload& workload);
// From a commit on the source until a query on the target sees it, while pgbench writes too.
void measure_delay();

}  // namespace trailspan::test
