#pragma once

#include "engines/api/engine.h"

namespace trailspan::sqlite {

std::unique_ptr<SourceSetup> make_setup(const DatabaseAddress& address);

}  // namespace trailspan::sqlite
