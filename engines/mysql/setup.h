#pragma once

#include "engines/api/source_setup.h"

namespace trailspan::mysql {

std::unique_ptr<SourceSetup> make_setup(const DatabaseAddress& address);

}  // namespace trailspan::mysql
