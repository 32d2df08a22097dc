#include "engines/sqlite/instantiations.h"

namespace trailspan::sqlite {

std::vector<Instantiation> read_instantiations(SqliteFile& database, const std::string& owner) {
  std::vector<Instantiation> found;
  if (database.text("SELECT 1 FROM sqlite_schema WHERE name = '_trailspan_instantiations'").empty())
    return found;
  database.run(
      "SELECT source_schema, source_table, csn, state, rebuild FROM _trailspan_instantiations "
      "WHERE owner = "
      "?",
      {owner}, [&](SqliteRow row) {
        found.push_back(
            {{row.bytes(), row.bytes()}, row.bytes(), row.bytes(), decode_texts(row.bytes())});
      });
  return found;
}

void write_instantiation(SqliteFile& database, const std::string& owner,
                         const Instantiation& instantiation) {
  const auto& [source, csn, state, rebuild] = instantiation;
  database.run(R"(CREATE TABLE IF NOT EXISTS _trailspan_instantiations (
    owner TEXT, source_schema TEXT, source_table TEXT, csn TEXT, state BLOB, rebuild BLOB,
    PRIMARY KEY (owner, source_schema, source_table)) WITHOUT ROWID)");
  if (!csn.empty() || !state.empty()) {
    database.run(
        "INSERT OR REPLACE INTO _trailspan_instantiations VALUES (?, ?, ?, ?, ?, ?)",
        {owner, source.schema, source.name, csn, Blob{state}, Blob{encode_texts(rebuild)}});
    return;
  }
  database.run(
      "DELETE FROM _trailspan_instantiations WHERE (owner, source_schema, source_table) = (?, ?, "
      "?)",
      {owner, source.schema, source.name});
  if (database.text("SELECT 1 FROM _trailspan_instantiations LIMIT 1").empty())
    database.run("DROP TABLE _trailspan_instantiations");
}

}  // namespace trailspan::sqlite
