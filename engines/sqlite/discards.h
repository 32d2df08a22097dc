// The rows of _trailspan_discards, which exists only while there are some.
#pragma once

#include "common/sqlite/sqlite.h"
#include "engines/api/target.h"

namespace trailspan::sqlite {

// See Target.
std::vector<StoredDiscard> read_discards(SqliteFile& database, const std::string& owner,
                                         std::int64_t after);
void write_discard(SqliteFile& database, const std::string& owner, const StoredDiscard& discard);
std::uint64_t delete_discards(SqliteFile& database, const std::string& owner,
                              const DiscardFilter& filter);

}  // namespace trailspan::sqlite
