// Opening the application's database without harming it.
#pragma once

#include <string_view>

#include "common/model/database_address.h"
#include "common/sqlite/sqlite.h"

namespace trailspan::sqlite {

inline constexpr std::string_view kEngineName = "sqlite";
inline constexpr std::string_view kSchema = "main";

// Absolute. Throws unless the file is there and this user can share it with its owner.
Path locate(const DatabaseAddress& address);
// Never creates it. Throws unless it is a database.
SqliteFile open_database(const Path& path, SqliteFile::Access access);

// The path no longer leads to the file that this connection has open.
bool was_replaced(const SqliteFile& database);

// SQLite's own tables and ours are never replicated.
bool is_internal(std::string_view table);

// See Begin::site.
std::string site_of(const Path& database);

}  // namespace trailspan::sqlite
