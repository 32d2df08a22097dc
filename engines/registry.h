#pragma once

#include "engines/api/engine.h"

namespace trailspan {

// Throws if no engine knows the URL's scheme.
const Engine& engine_for(const DatabaseAddress& address);

}  // namespace trailspan
