#include "engines/postgres/definition.h"

#include "engines/postgres/json_rows.h"

namespace trailspan::postgres {
namespace {

constexpr int kFormat = 1;
constexpr const char* kRow = "a row of trailspan.definitions";

Definition read_definition(const json::value& all) {
  require_format(all.at("format").as_int64(), kFormat, kRow);
  Definition definition{.id = all.at("id").to_number<Oid>(),
                        .name = table_name(all.at("name")),
                        .root_id = all.at("root_id").to_number<Oid>(),
                        .partition = text(all.at("partition")),
                        .captured = all.at("captured").as_bool(),
                        .entered = all.at("entered").as_bool(),
                        .has_rows = all.at("has_rows").as_bool(),
                        .is_versioned = all.at("versioned").as_bool(),
                        .key = texts(all.at("key"))};
  if (definition.root_id != definition.id) definition.root = table_name(all.at("root"));
  for (const json::value& column : all.at("columns").as_array()) {
    definition.columns.push_back({.name = text(column.at("name")),
                                  .number = column.at("number").to_number<std::uint32_t>(),
                                  .type = column.at("type").to_number<Oid>(),
                                  .modifier = column.at("modifier").to_number<std::int32_t>(),
                                  .nullable = column.at("nullable").as_bool(),
                                  .generated = column.at("generated").as_bool()});
  }
  for (const json::value& key : all.at("foreign_keys").as_array()) {
    definition.foreign_keys.push_back(
        {texts(key.at("columns")),
         {.parent = table_name(key.at("parent")),
          .parent_columns = texts(key.at("parent_columns")),
          .on_update = foreign_key_action(text(key.at("on_update"))[0]),
          .on_delete = foreign_key_action(text(key.at("on_delete"))[0])}});
  }
  return definition;
}

}  // namespace

std::string foreign_key_action(char code) {
  switch (code) {
    case 'r':
      return "RESTRICT";
    case 'c':
      return "CASCADE";
    case 'n':
      return "SET NULL";
    case 'd':
      return "SET DEFAULT";
    default:
      return "NO ACTION";
  }
}

Definition parse_definition(std::string_view json) {
  return read_json(json, kRow, read_definition);
}

std::vector<Definition> load_definitions(Connection& connection, Lsn lsn) {
  const Result rows = connection.execute(
      "SELECT DISTINCT ON (relid) definition FROM trailspan.definitions WHERE since < $1 "
      "ORDER BY relid, since DESC",
      {to_text(lsn)});
  std::vector<Definition> definitions;
  definitions.reserve(static_cast<std::size_t>(rows.rows()));
  for (int row = 0; row < rows.rows(); ++row)
    definitions.push_back(parse_definition(rows.text(row)));
  return definitions;
}

}  // namespace trailspan::postgres
