#pragma once

#include "engines/api/engine.h"

namespace trailspan::sqlite {

// `files` holds the shadow.
std::unique_ptr<Source> make_source(const SourceOptions& options, FileSystem& files);

}  // namespace trailspan::sqlite
