// What of a database's tables can be captured.
#pragma once

#include "common/mapping/pattern.h"
#include "common/sqlite/sqlite.h"

namespace trailspan::sqlite {

struct Coverage {
  std::vector<TableName> tables{};
  std::vector<std::string> warnings{};  // one for each match that cannot be captured
};

// Throws if the pattern names a table or schema that is not there.
Coverage find_coverage(SqliteFile& database, const mapping::TablePattern& pattern);

}  // namespace trailspan::sqlite
