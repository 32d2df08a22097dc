// TABLE, MAP, their excludes, and the switches that hold for the statements after them.
#pragma once

#include "common/params/parameters.h"

namespace trailspan::params {

std::span<const Parameter> table_parameters();

}  // namespace trailspan::params
