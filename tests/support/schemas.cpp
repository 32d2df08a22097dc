#include "tests/support/schemas.h"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "common/base/text.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {
namespace {

bool is_sqlite(Database& database) { return database.url().starts_with("sqlite"); }
bool is_mysql(Database& database) { return database.url().starts_with("mysql"); }

constexpr const char* kSqliteOwn =
    "tbl_name NOT GLOB 'sqlite_*' AND tbl_name NOT GLOB '_trailspan_*'";

}  // namespace

std::vector<std::string> table_names(Database& database) {
  Rows names = database.query(
      is_sqlite(database)
          ? std::string{"SELECT name FROM sqlite_schema WHERE type = 'table' AND "} + kSqliteOwn
          : "SELECT table_name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND "
            "table_schema = " +
                quote_text(database.schema()));
  std::ranges::sort(names);
  return names;
}

Rows shapes(Database& database) {
  Rows all;
  for (const std::string& table : table_names(database)) {
    const char* sql =
        "SELECT attname, (attnum = ANY (coalesce(conkey, '{{}}')))::int FROM pg_attribute LEFT "
        "JOIN pg_constraint ON conrelid = attrelid AND contype = 'p' WHERE attrelid = "
        "quote_ident({})::regclass AND attnum > 0 AND NOT attisdropped";
    if (is_sqlite(database)) sql = "SELECT name, pk > 0 FROM pragma_table_info({})";
    if (is_mysql(database)) {
      sql =
          "SELECT column_name, column_name IN (SELECT column_name FROM "
          "information_schema.statistics WHERE table_schema = database() AND table_name = {0} AND "
          "index_name = 'PRIMARY') FROM information_schema.columns WHERE table_schema = database() "
          "AND table_name = {0}";
    }
    Rows columns = database.query(fmt::format(fmt::runtime(sql), quote_text(table)));
    std::ranges::sort(columns);
    all.push_back(table + ": " + join(columns, ", "));
  }
  return all;
}

std::string difference_by_names(Database& source, Database& target) {
  for (const std::string& table : table_names(source)) {
    const Rows columns = source.query(
        is_sqlite(source) ? "SELECT name FROM pragma_table_info(" + quote_text(table) + ")"
                          : fmt::format("SELECT column_name FROM information_schema.columns WHERE "
                                        "table_schema = {} AND table_name = {}",
                                        quote_text(source.schema()), quote_text(table)));
    const std::string view =
        fmt::format("(SELECT {0} FROM {1}) AS {1}", join(columns, ", "), table);
    if (std::string found = difference(source, target, {view}); !found.empty()) return found;
  }
  return {};
}

std::string full_schema(Database& database) {
  if (is_sqlite(database)) {
    return join(
        database.query(std::string{"SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL AND "} +
                       kSqliteOwn + " ORDER BY type, name"),
        "\n");
  }
  if (is_mysql(database)) {
    std::string schema;
    for (const std::string& table : table_names(database))
      schema += database.value("SHOW CREATE TABLE `" + table + "`") + "\n";
    return std::regex_replace(schema, std::regex{R"( AUTO_INCREMENT=\d+)"}, "");
  }
  const std::string dump =
      output_of({postgres_program("pg_dump"), "--schema-only", "--no-publications",
                 "--no-privileges", "--exclude-schema=trailspan*", database.url()});
  std::string schema;
  for (const std::string_view line : split_lines(dump)) {
    const auto has = [&](const char* part) { return line.find(part) != std::string_view::npos; };
    if (!line.empty() && !line.starts_with("--") && !line.starts_with('\\') && !has("trailspan") &&
        !has("REPLICA IDENTITY") && !has("WHEN TAG IN"))
      schema += std::string{line} + "\n";
  }
  return schema;
}

}  // namespace trailspan::test
