#pragma once

#include "engines/api/engine.h"

namespace trailspan::mysql {

SchemaCopy plan_schema_copy(const SchemaRequest& request);

}  // namespace trailspan::mysql
