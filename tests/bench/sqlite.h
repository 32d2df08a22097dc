#pragma once

namespace trailspan::test {

// What capture costs a SQLite application, and what it costs us.
void measure_sqlite();

}  // namespace trailspan::test
