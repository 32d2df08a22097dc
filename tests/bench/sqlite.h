#pragma once

namespace trailspan::test {

// What replication costs an application that writes flat out.
void measure_sqlite_writers();
// What capture costs us, for a small database and a large one.
void measure_sqlite_sizes();

}  // namespace trailspan::test
