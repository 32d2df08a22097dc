#pragma once

#include <string>

namespace trailspan::test {

// Drains the oltp and insert backlogs, in turn with a MariaDB replica in each of its best settings.
void measure_mariadb(const std::string& name);

}  // namespace trailspan::test
