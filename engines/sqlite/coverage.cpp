#include "engines/sqlite/coverage.h"

#include <fmt/core.h>

#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {

Coverage find_coverage(SqliteFile& database, const mapping::TablePattern& pattern) {
  Coverage coverage;
  database.run(
      "SELECT name, rootpage FROM sqlite_schema WHERE type = 'table' ORDER BY name", {},
      [&](SqliteRow row) {
        TableName table{std::string{kSchema}, row.bytes()};
        if (!pattern.matches(table) || is_internal(table.name)) return;
        if (row.integer() != 0) {
          coverage.tables.push_back(std::move(table));
          return;
        }
        coverage.warnings.push_back(fmt::format(
            "table {} is virtual, so it cannot be captured. The tables in which it keeps its "
            "data can, if it has any.",
            table.text()));
      });
  if (pattern.schema.matches(kSchema) &&
      (pattern.table.is_wildcard() || !coverage.tables.empty())) {
    return coverage;
  }
  throw Error{{.failed = fmt::format("cannot capture {}", pattern.spelling()),
               .cause = coverage.warnings.empty()
                            ? fmt::format("{} has no such table", database.name())
                            : coverage.warnings.front(),
               .remedy = "Correct the name. A SQLite database's schema is called main."}};
}

}  // namespace trailspan::sqlite
