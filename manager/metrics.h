#pragma once

#include "manager/overview.h"

namespace trailspan::manager {

// In Prometheus's text format.
std::string to_metrics(const Overview& overview);

}  // namespace trailspan::manager
