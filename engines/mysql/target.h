#pragma once

#include "engines/api/engine.h"

namespace trailspan::mysql {

std::unique_ptr<Target> make_target(const DatabaseAddress& address);

}  // namespace trailspan::mysql
