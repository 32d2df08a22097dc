#include "engines/sqlite/schema_copy.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

// In the order of their creation, but tables first. A virtual table creates the tables that it
// keeps its data in, so it stands for them.
constexpr const char* kObjects = R"(
  WITH kinds AS MATERIALIZED (SELECT name, type AS kind FROM pragma_table_list WHERE schema = 'main')
  SELECT type, name, tbl_name, sql, coalesce(kind = 'virtual', false)
  FROM sqlite_schema s LEFT JOIN kinds USING (name)
  WHERE sql IS NOT NULL AND kind IS NOT 'shadow' ORDER BY type <> 'table', s.rowid)";

std::set<std::string> names_in(const DatabaseAddress& address) {
  std::set<std::string> names;
  if (!std::filesystem::exists(address.after_scheme())) return names;
  open_database(locate(address), SqliteFile::Access::read)
      .run("SELECT lower(name) FROM sqlite_schema", {},
           [&](SqliteRow row) { names.insert(row.bytes()); });
  return names;
}

}  // namespace

SchemaCopy plan_schema_copy(const SchemaRequest& request) {
  SqliteFile source = open_database(locate(request.source), SqliteFile::Access::read);
  const std::set<std::string> present = names_in(request.target);
  std::set<std::string> created;  // tables and views, in lower case
  for (const TableName& table : request.missing) created.insert(to_lower(table.name));
  const bool takes_all = std::ranges::any_of(request.rules.included, [](const mapping::Rule& rule) {
    return rule.source.table.spelling() == "*";
  });

  SchemaCopy copy;
  if (present.empty()) {
    for (const char* setting : {"user_version", "application_id"}) {
      copy.statements.push_back(
          fmt::format("PRAGMA {} = {}", setting, source.text(fmt::format("PRAGMA {}", setting))));
    }
  }
  source.run(kObjects, {}, [&](SqliteRow row) {
    const std::string type = row.bytes();
    const std::string name = row.bytes();
    const std::string table = to_lower(row.bytes());
    std::string sql = row.bytes();
    const bool is_virtual = row.integer() != 0;
    if (is_internal(table) || present.contains(to_lower(name))) return;
    if (is_virtual || type == "view") {
      const auto keeps_data_in = [&](const std::string& each) {
        return is_virtual && each.starts_with(table + "_");
      };
      if (takes_all || std::ranges::any_of(created, keeps_data_in)) {
        created.insert(table);
      } else {
        copy.omitted.push_back(fmt::format("{} {}", is_virtual ? "virtual table" : "view", name));
      }
    }
    if (created.contains(table)) copy.statements.push_back(std::move(sql));
  });
  return copy;
}

void create_file(const Path& path) {
  SqliteFile{path, SqliteFile::Access::create}.run("PRAGMA journal_mode = WAL");
}

}  // namespace trailspan::sqlite
