#pragma once

#include "engines/api/engine.h"

namespace trailspan::postgres {

const Engine& engine();

}  // namespace trailspan::postgres
