#pragma once

#include "engines/api/engine.h"

namespace trailspan::postgres {

std::unique_ptr<SourceSetup> make_setup(const DatabaseAddress& address);

}  // namespace trailspan::postgres
