#include "engines/mysql/dialect.h"

#include <fmt/format.h>

#include <algorithm>

#include "engines/mysql/catalog.h"
#include "engines/mysql/target_table.h"

namespace trailspan::mysql {
namespace {

constexpr std::size_t kLongestKey = 255;  // three such columns fit into an index
constexpr std::uint64_t kMostDigits = 65;
constexpr std::uint64_t kMostPlaces = 30;

bool is_indexed(const Outline& outline, std::size_t place) {
  const auto has_it = [&](const ColumnList& columns) {
    return std::ranges::count(columns, place) > 0;
  };
  return has_it(outline.table.key) ||
         std::ranges::any_of(outline.indexes, has_it, &Outline::Index::columns) ||
         std::ranges::any_of(outline.table.foreign_keys, has_it, &ForeignKey::columns);
}

// Other engines tell 'a' from 'A' and from 'a ', so ours must.
std::string text_type(const Connection& connection, const Outline& outline, std::size_t place) {
  const Column& column = outline.table.columns[place];
  const std::vector<Word> words = split_words(column.native_type);
  Words in{words};
  while (!in.empty() && !in.peek().is("(")) in.next();
  const std::uint64_t length = parse_number(in.group().peek().text).value_or(0);
  std::string type = "LONGTEXT";
  if (column.padded && length > 0 && length <= kLongestKey) {
    type = fmt::format("CHAR({})", length);
  } else if (is_indexed(outline, place)) {
    type = fmt::format("VARCHAR({})", kLongestKey);
  }
  return type + " CHARACTER SET utf8mb4 COLLATE " +
         (connection.is_mariadb() ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin");
}

std::string column_type(const Connection& connection, const Outline& outline, std::size_t place) {
  const Column& column = outline.table.columns[place];
  const Outline::Details& details = outline.details[place];
  if (outline.table.engine == connection.engine()) {
    const std::vector<Word> words = split_words(column.native_type);
    Words in{words};
    return Type::read(in).declared;
  }
  if (details.mixes_bytes) outline.require_portable();
  switch (column.type) {
    case ValueType::boolean:
      return "BOOLEAN";
    case ValueType::int16:
      return "SMALLINT";
    case ValueType::int32:
      return "INT";
    case ValueType::int64:
      return "BIGINT";
    case ValueType::float32:
      return "FLOAT";
    case ValueType::float64:
      return "DOUBLE";
    case ValueType::decimal:
      if (details.digits == 0) return fmt::format("DECIMAL({},{})", kMostDigits, kMostPlaces);
      if (details.digits > kMostDigits || details.scale > std::min(details.digits, kMostPlaces))
        break;
      return fmt::format("DECIMAL({},{})", details.digits, details.scale);
    case ValueType::bytes:
      return is_indexed(outline, place) ? fmt::format("VARBINARY({})", kLongestKey) : "LONGBLOB";
    case ValueType::date:
      return "DATE";
    case ValueType::time:
      return "TIME(6)";
    case ValueType::timestamp:
    case ValueType::instant:  // a TIMESTAMP ends in 2038
      return "DATETIME(6)";
    case ValueType::uuid:
      return "CHAR(36) CHARACTER SET ascii";
    default:
      break;
  }
  return text_type(connection, outline, place);
}

// MySQL takes a default for a long text only as an expression.
std::string spell_default(const Column& column, const std::string& value) {
  const bool is_moment = column.type == ValueType::timestamp || column.type == ValueType::instant;
  if (is_moment && value.ends_with("+00'")) return value.substr(0, value.size() - 4) + "'";
  return is_number(column.type) ? value : "(" + value + ")";
}

// Indexes are named table by table, but a name that is free in all of them will do.
Occupant find(Connection& connection, const TableName& name) {
  if (read_table_body(connection, name)) return Occupant::relation;
  const Result indexes = connection.execute(
      fmt::format("SELECT 1 FROM information_schema.statistics WHERE table_schema = {} AND "
                  "index_name = {} LIMIT 1",
                  quote_text(name.schema), quote_text(name.name)));
  return indexes.rows.empty() ? Occupant::none : Occupant::other;
}

std::vector<Attachment> attachments(Connection& connection, const TableName& name) {
  using Part = Definition::Part;
  const Definition table = read_definition(connection, name);
  std::vector<Attachment> all;
  // A foreign key holds on to its index, so it comes first.
  for (const auto& [from, kind] :
       {std::pair{Part::Kind::foreign_key, Attachment::Kind::foreign_key},
        {Part::Kind::key, Attachment::Kind::key},
        {Part::Kind::unique, Attachment::Kind::unique},
        {Part::Kind::index, Attachment::Kind::index}}) {
    for (const Part& part : table.parts) {
      if (part.kind != from) continue;
      Attachment& added = all.emplace_back(Attachment{
          .kind = kind,
          .drop = fmt::format("ALTER TABLE {} {}", quote_table(name), part.drop_clause())});
      for (const std::size_t column : part.columns)
        added.columns.push_back(table.table().columns[column].name);
    }
  }
  for (const auto& [child, key] : find_referrers(connection, name)) {
    all.push_back({.kind = Attachment::Kind::referrer,
                   .drop = fmt::format("ALTER TABLE {} DROP FOREIGN KEY {}", quote_table(child),
                                       quote_name(key))});
  }
  return all;
}

std::string translate(std::string_view sql, const NameMap& map) {
  std::vector<Word> words = split_words(sql);
  for (std::size_t i = 1; i + 1 < words.size(); ++i) {
    Word& schema = words[i - 1];
    Word& name = words[i + 1];
    if (!words[i].is(".") || schema.kind != Word::Kind::quoted || name.kind != Word::Kind::quoted)
      continue;
    if (const std::optional<TableName> mapped = map({schema.text, name.text})) {
      schema.text = mapped->schema;
      name.text = mapped->name;
    }
  }
  return spell(words);
}

}  // namespace

Dialect make_dialect(Connection& connection) {
  return {.engine = connection.engine(),
          .name = quote_table,
          .column_type = [&](const Outline& outline,
                             std::size_t place) { return column_type(connection, outline, place); },
          .counter = [](const Table& table, std::size_t place) -> std::optional<std::string> {
            if (table.key.empty() || table.key.front() != place) return std::nullopt;
            return " AUTO_INCREMENT";
          },
          .make_room = [&](const TableName& table) -> std::vector<std::string> {
            if (!read_collation(connection, table.schema).empty()) return {};
            return {"CREATE DATABASE " + quote_name(table.schema)};
          },
          .rename = [](const DdlObject&, const TableName& from,
                       const TableName& to) -> std::vector<std::string> {
            return {fmt::format("RENAME TABLE {} TO {}", quote_table(from), quote_table(to))};
          },
          .find = [&](const TableName& name) { return find(connection, name); },
          .attachments = [&](const TableName& table) { return attachments(connection, table); },
          .translate = translate,
          .alters_in_place = true,
          .restates_columns = true,
          .commits = true,
          .spell_default = spell_default};
}

}  // namespace trailspan::mysql
