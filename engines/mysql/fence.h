#pragma once

#include "engines/api/engine.h"

namespace trailspan::mysql {

std::unique_ptr<Fence> make_fence(const DatabaseAddress& address, const CaptureName& capture);

}  // namespace trailspan::mysql
