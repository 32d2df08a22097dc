// Copies definitions between two SQLite databases, by the SQL that the source has stored.
#pragma once

#include "engines/api/engine.h"

namespace trailspan::sqlite {

SchemaCopy plan_schema_copy(const SchemaRequest& request);

// In WAL mode, so that replicat never holds up its readers.
void create_file(const Path& path);

}  // namespace trailspan::sqlite
