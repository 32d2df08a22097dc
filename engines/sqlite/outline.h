// Outlines of SQLite's tables, and the types that stand for other engines' columns.
#pragma once

#include "common/sqlite/sqlite.h"
#include "engines/api/target.h"

namespace trailspan::sqlite {

// A declared type binds nothing, so this reads the whole table to see what each column holds.
Outline read_outline(SqliteFile& database, const Table& table);

Dialect make_dialect();

}  // namespace trailspan::sqlite
