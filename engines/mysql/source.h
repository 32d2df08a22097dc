#pragma once

#include "engines/api/source.h"

namespace trailspan::mysql {

std::unique_ptr<Source> make_source(const SourceOptions& options);

}  // namespace trailspan::mysql
