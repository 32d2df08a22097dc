// SQLite's way of spelling DDL, and the types that stand for other engines' columns.
#pragma once

#include "common/sqlite/sqlite.h"
#include "engines/api/dialect.h"

namespace trailspan::sqlite {

// Usable for as long as the database is open.
Dialect make_dialect(SqliteFile& database);

}  // namespace trailspan::sqlite
