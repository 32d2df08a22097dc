#include "engines/sqlite/dialect.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

// A real holds any decimal of this many digits.
constexpr std::uint64_t kExactDigits = 15;

std::string column_type(const Outline& outline, std::size_t place) {
  const Column& column = outline.table.columns[place];
  const Outline::Details& details = outline.details[place];
  if (outline.table.engine == kEngineName)
    return column.native_type.empty() ? "" : quote_name(column.native_type);
  if (is_integer(column.type)) return "INTEGER";
  switch (column.type) {
    case ValueType::boolean:
      return "BOOLEAN";
    case ValueType::float32:
    case ValueType::float64:
      return "REAL";
    case ValueType::decimal:
      if (details.digits == 0 || details.digits > kExactDigits) return "TEXT";
      return fmt::format("NUMERIC({},{})", details.digits, details.scale);
    case ValueType::bytes:
      return "BLOB";
    case ValueType::date:
      return "DATE";
    case ValueType::timestamp:
      return "DATETIME";
    default:
      return "TEXT";
  }
}

std::vector<Attachment> attachments(SqliteFile& database, const TableName& table) {
  using Kind = Attachment::Kind;
  std::vector<Attachment> all;
  database.run(R"(SELECT name, "unique", origin = 'c' FROM pragma_index_list(?))", {table.name},
               [&](SqliteRow row) {
                 const std::string name = row.bytes();
                 Attachment& index =
                     all.emplace_back(Attachment{row.integer() != 0 ? Kind::unique : Kind::index});
                 if (row.integer() != 0) index.drop = "DROP INDEX " + quote_name(name);
                 database.run("SELECT name FROM pragma_index_info(?)", {name},
                              [&](SqliteRow part) { index.columns.push_back(part.bytes()); });
               });
  database.run(R"(SELECT seq, "from" FROM pragma_foreign_key_list(?) ORDER BY id, seq)",
               {table.name}, [&](SqliteRow row) {
                 if (row.integer() == 0) all.push_back({Kind::foreign_key});
                 all.back().columns.push_back(row.bytes());
               });
  database.run(
      "SELECT sql FROM sqlite_schema WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE",
      {table.name},
      [&](SqliteRow row) { all.push_back({.kind = Kind::trigger, .make = row.bytes()}); });
  return all;
}

// SQLite takes a name in another letter case for one that is in use.
std::vector<std::string> rename(const DdlObject& /*table*/, const TableName& from,
                                const TableName& to) {
  if (equal_ignoring_case(from.name, to.name)) return {};
  return {fmt::format("ALTER TABLE {} RENAME TO {}", quote_name(from.name), quote_name(to.name))};
}

}  // namespace

Dialect make_dialect(SqliteFile& database) {
  return {.engine = std::string{kEngineName},
          .name = [](const TableName& table) { return quote_name(table.name); },
          .column_type = column_type,
          // Only a primary key of one integer does, and without being asked.
          .counter = [](const Table& table, std::size_t place) -> std::optional<std::string> {
            if (table.key != ColumnList{place}) return std::nullopt;
            return "";
          },
          .make_room = [](const TableName& table) -> std::vector<std::string> {
            if (equal_ignoring_case(table.schema, kSchema) && !is_internal(table.name)) return {};
            throw Error{{.failed = fmt::format("SQLite has no place for {}", table.text()),
                         .remedy = "Map it to a table of the schema main."}};
          },
          .rename = rename,
          .find =
              [&](const TableName& name) {
                return database.text("SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE",
                                     {name.name})
                               .empty()
                           ? Occupant::none
                           : Occupant::relation;
              },
          .attachments = [&](const TableName& table) { return attachments(database, table); }};
}

}  // namespace trailspan::sqlite
