#include "engines/sqlite/discards.h"

namespace trailspan::sqlite {
namespace {

constexpr const char* kCreate = R"(
  CREATE TABLE _trailspan_discards (
    number INTEGER PRIMARY KEY, owner TEXT, source_table TEXT, target_table TEXT, row_key INTEGER,
    csn TEXT, error TEXT, change BLOB);
  CREATE INDEX _trailspan_discards_key ON _trailspan_discards (row_key))";

bool has_table(SqliteFile& database) {
  return !database.text("SELECT 1 FROM sqlite_schema WHERE name = '_trailspan_discards'").empty();
}

}  // namespace

std::vector<StoredDiscard> read_discards(SqliteFile& database, const std::string& owner,
                                         std::int64_t after) {
  std::vector<StoredDiscard> found;
  if (!has_table(database)) return found;
  database.run(
      "SELECT number, source_table, target_table, row_key, csn, error, change FROM "
      "_trailspan_discards WHERE owner = ? AND number > ? ORDER BY number LIMIT 100",
      {owner, after}, [&](SqliteRow row) {
        found.push_back({row.integer(), row.bytes(), row.bytes(), row.integer(), row.bytes(),
                         row.bytes(), row.bytes()});
      });
  return found;
}

void write_discard(SqliteFile& database, const std::string& owner, const StoredDiscard& discard) {
  if (!has_table(database)) database.run_script(kCreate);
  database.run("INSERT INTO _trailspan_discards VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
               {owner, discard.source, discard.target, discard.key, discard.csn, discard.error,
                Blob{discard.change}});
}

std::uint64_t delete_discards(SqliteFile& database, const std::string& owner,
                              const DiscardFilter& filter) {
  if (!has_table(database)) return 0;
  std::vector<Dynamic> values;
  const std::string condition = filter.condition(owner, [&](const std::string& value) {
    values.emplace_back(std::string_view{value});
    return "?";
  });
  const std::uint64_t count =
      database.prepare("DELETE FROM _trailspan_discards WHERE " + condition).run(values);
  if (database.text("SELECT 1 FROM _trailspan_discards LIMIT 1").empty())
    database.run("DROP TABLE _trailspan_discards");
  return count;
}

}  // namespace trailspan::sqlite
