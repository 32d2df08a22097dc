#include "engines/postgres/outline.h"

#include <fmt/format.h>

#include <algorithm>

#include "engines/postgres/definition.h"
#include "engines/postgres/json_rows.h"

namespace trailspan::postgres {
namespace {

std::vector<const json::value*> of_kind(const json::array& facts, std::string_view kind) {
  std::vector<const json::value*> found;
  for (const json::value& fact : facts) {
    if (fact.at("kind").as_string() == kind) found.push_back(&fact);
  }
  std::ranges::sort(found, {}, [](const json::value* fact) {
    const json::value* number = member(*fact, "number");
    return std::pair{number != nullptr ? number->as_int64() : 0, text(fact->at("name"))};
  });
  return found;
}

ColumnList places_of(const Table& table, const json::value& numbers) {
  ColumnList places;
  for (const json::value& number : numbers.as_array()) {
    places.push_back(static_cast<std::size_t>(
        std::ranges::find(table.columns, number.as_int64(), &Column::id) - table.columns.begin()));
  }
  return places;
}

void add_column(Outline& outline, Types& types, const json::value& fact) {
  Column& column = outline.table.columns.emplace_back(
      types.find(fact.at("type").to_number<Oid>(), fact.at("modifier").to_number<std::int32_t>())
          .column(text(fact.at("name")), Encoding::binary));
  column.id = fact.at("number").to_number<std::uint32_t>();
  column.nullable = flag(fact, "nullable");
  column.withheld = flag(fact, "withheld");

  Outline::Details& details = outline.details.emplace_back();
  if (column.type == ValueType::decimal && member(fact, "digits") != nullptr) {
    details.digits = fact.at("digits").to_number<std::uint64_t>();
    details.scale = fact.at("scale").to_number<std::uint64_t>();
  }
  details.defaults_to_now = flag(fact, "is_now") && (column.type == ValueType::timestamp ||
                                                     column.type == ValueType::instant);
  if (member(fact, "literal") != nullptr && column.type != ValueType::bytes) {
    details.default_value = text(fact.at("literal"));
  } else if (flag(fact, "is_counter")) {
    details.is_counter = true;
  } else if (!details.defaults_to_now && member(fact, "default") != nullptr) {
    outline.omitted.push_back(
        fmt::format("the default of column {}, {}", column.name, text(fact.at("default"))));
  }

  std::optional<std::string> initial;
  if (member(fact, "initial") != nullptr) initial = text(fact.at("initial"));
  if (initial && column.type == ValueType::boolean)
    initial = std::to_string(initial == "t" ? 1 : 0);
  details.starts_otherwise = initial != details.default_value;
}

}  // namespace

const char* const kOutlineSql =
#include "outline.sql.inc"
    ;

Outline make_outline(Types& types, const TableName& name, const json::array& facts) {
  Outline outline{{.name = name, .engine = std::string{kEngineName}}};
  Table& table = outline.table;
  for (const json::value* fact : of_kind(facts, "column")) add_column(outline, types, *fact);
  for (const json::value* fact : of_kind(facts, "key"))
    table.key = places_of(table, fact->at("columns"));
  for (const json::value* fact : of_kind(facts, "index"))
    outline.indexes.push_back({flag(*fact, "is_unique"), places_of(table, fact->at("columns"))});
  for (const json::value* fact : of_kind(facts, "foreign key")) {
    table.foreign_keys.push_back({places_of(table, fact->at("columns")),
                                  table_name(fact->at("parent")), texts(fact->at("parent_columns")),
                                  foreign_key_action(text(fact->at("on_update"))[0]),
                                  foreign_key_action(text(fact->at("on_delete"))[0])});
  }
  for (const json::value* fact : of_kind(facts, "other"))
    outline.omitted.push_back(text(fact->at("name")));
  return outline;
}

Outline read_outline(Connection& connection, Types& types, const Table& table) {
  const Result facts =
      connection.execute_often(fmt::format("SELECT coalesce(jsonb_agg(facts), '[]') FROM (SELECT "
                                           "$1::oid) AS typed, ({}) AS outline (id, facts)",
                                           kOutlineSql),
                               {std::to_string(table.id)});
  return make_outline(types, table.name, parse_json(facts.text()).as_array());
}

}  // namespace trailspan::postgres
