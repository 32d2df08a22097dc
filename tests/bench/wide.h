// Shapes of tables and of traffic that the five main workloads lack.
#pragma once

#include "tests/bench/workloads.h"

namespace trailspan::test {

const std::vector<Workload>& wide_workloads();

}  // namespace trailspan::test
