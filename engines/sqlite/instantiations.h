// The rows of _trailspan_instantiations, which is there only while it has any. Writes run inside
// the caller's transaction.
#pragma once

#include "common/sqlite/sqlite.h"
#include "engines/api/target.h"

namespace trailspan::sqlite {

std::vector<Instantiation> read_instantiations(SqliteFile& database, const std::string& owner);
void write_instantiation(SqliteFile& database, const std::string& owner,
                         const Instantiation& instantiation);

}  // namespace trailspan::sqlite
