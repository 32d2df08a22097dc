// Outlines of SQLite's tables.
#pragma once

#include "common/sqlite/sqlite.h"
#include "engines/api/outline.h"

namespace trailspan::sqlite {

// Reads every row, with NULL for the columns that are not stored.
std::string select_all(const Table& table);

// A declared type binds nothing, so this reads the whole table to see what each column holds.
Outline read_outline(SqliteFile& database, const Table& table);

using TakeValue = std::function<void(std::size_t column, const Dynamic&)>;
using ScanValues = std::function<void(const TakeValue&)>;
// For a table whose rows are elsewhere.
Outline read_outline(SqliteFile& database, const Table& table, const ScanValues& scan);

}  // namespace trailspan::sqlite
