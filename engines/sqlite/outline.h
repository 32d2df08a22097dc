// Outlines of SQLite's tables, and the types that stand for other engines' columns.
#pragma once

#include "common/sqlite/sqlite.h"
#include "engines/api/target.h"

namespace trailspan::sqlite {

// Reads every row, with NULL for the columns that are not stored.
std::string select_all(const Table& table);

// A declared type binds nothing, so this reads the whole table to see what each column holds.
Outline read_outline(SqliteFile& database, const Table& table);

Dialect make_dialect();

}  // namespace trailspan::sqlite
