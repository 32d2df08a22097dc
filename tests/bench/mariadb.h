#pragma once

namespace trailspan::test {

// Drains the oltp and insert backlogs, in turn with a MariaDB replica in each of its best settings.
void measure_mariadb();

}  // namespace trailspan::test
