// Copies definitions between two PostgreSQL databases. pg_dump writes them; we only choose which.
#pragma once

#include "engines/api/engine.h"

namespace trailspan::postgres {

SchemaCopy plan_schema_copy(const SchemaRequest& request);

}  // namespace trailspan::postgres
