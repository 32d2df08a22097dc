#pragma once

#include "engines/api/engine.h"

namespace trailspan::postgres {

std::unique_ptr<Source> make_source(const SourceOptions& options);

}  // namespace trailspan::postgres
