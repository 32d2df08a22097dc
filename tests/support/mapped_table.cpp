#include "tests/support/mapped_table.h"

#include <fmt/core.h>

#include <ranges>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "common/params/parser.h"

namespace trailspan::test {

params::Settings parse_table_statements(const std::string& statements) {
  return params::parse("EXTRACT grp, SOURCEDB sqlite:a.db, EXTTRAIL aa\n" + statements, "x.prm",
                       params::Role::extract);
}

params::Settings parse_map_statements(const std::string& statements) {
  return params::parse("REPLICAT grp, TARGETDB sqlite:b.db\n" + statements, "x.prm",
                       params::Role::replicat);
}

Table make_table(const std::vector<std::pair<std::string, ValueType>>& columns,
                 bool logs_whole_rows) {
  Table table{.name = {"s", "t"}, .key = {0}};
  for (const auto& [name, type] : columns) {
    table.columns.push_back(
        {.name = name, .type = type, .old_value_logged = logs_whole_rows || table.columns.empty()});
  }
  return table;
}

std::string encode_cells(std::string_view cells) {
  std::string row;
  for (const auto part : std::views::split(cells, '|')) {
    const std::string_view text{part.begin(), part.end()};
    const Cell cell = text == "NULL" ? Cell::null() : Cell{text};
    (text == "?" ? Cell{} : cell).encode(ByteWriter{row});
  }
  return row;
}

std::string spell_row(const Table& table, Row row) {
  std::vector<Cell> cells(table.columns.size());
  decode_row(row, cells);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string absent = cells[i].is_null() ? "NULL" : "?";
    parts.push_back(cells[i].has_value() ? to_text(table.columns[i], cells[i].value()) : absent);
  }
  return join(parts, "|");
}

SpeltChange::SpeltChange(const Table& table, std::string_view text) {
  const std::string_view verb = text.substr(0, text.find(' '));
  text.remove_prefix(verb.size() + 1);
  if (const std::size_t arrow = text.find(" > "); arrow != std::string_view::npos) {
    before_ = encode_cells(text.substr(0, arrow));
    text.remove_prefix(arrow + 3);
  }
  (verb == "delete" ? before_ : after_) = encode_cells(text);
  change = Change::between(table, {before_}, {after_});
  if (verb == "update") change.operation = Operation::update;
}

std::string spell_change(const Change& change) {
  const std::string before = spell_row(*change.table, change.before);
  const std::string after = spell_row(*change.table, change.after);
  if (change.operation == Operation::insert) return "insert " + after;
  if (change.operation == Operation::remove) return "delete " + before;
  return fmt::format("update {}{}", change.before.bytes.empty() ? "" : before + " > ", after);
}

}  // namespace trailspan::test
