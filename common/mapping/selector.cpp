#include "common/mapping/selector.h"

#include <fmt/core.h>

#include "common/base/error.h"

namespace trailspan::mapping {
namespace {

ColumnList named_key(const Table& table, const Rule& rule) {
  ColumnList key;
  for (const NamePattern& name : rule.key_columns) {
    const auto column = resolve(name, names_of(table.columns));
    if (column && (table.columns[*column].old_value_logged || table.key.empty())) {
      key.push_back(*column);
      continue;
    }
    Error error{
        {.failed = fmt::format("cannot use {} as a key of {}", name.text, table.name.text()),
         .cause = column ? "the source does not log its old values" : "there is no such column",
         .remedy =
             column ? "Remove KEYCOLS until the changes so far have passed, and add LOGALLSUPCOLS."
                    : "Correct KEYCOLS."}};
    error.add_context(rule.place);
    throw Error{error};
  }
  return key;
}

}  // namespace

void Selector::write(const Record& record) {
  if (const auto* change = std::get_if<Change>(&record)) {
    Change taken = *change;
    taken.table = shaped(*change->table);
    if (taken.table != nullptr) output_.write(taken);
    return;
  }
  const auto* answer = std::get_if<Answer>(&record);
  const auto* truncate = std::get_if<Truncate>(&record);
  const auto* gap = std::get_if<Gap>(&record);
  if (answer != nullptr && answer->table != nullptr && !rules_.selects(answer->table->name)) return;
  if (truncate != nullptr && !rules_.selects_truncate(truncate->table)) return;
  if (gap == nullptr || rules_.selects(gap->table)) output_.write(record);
}

const Table* Selector::shaped(const Table& table) {
  if (const auto known = shapes_.find(&table); known != shapes_.end()) return known->second;
  const std::vector<const Rule*> rules = rules_.matching(table.name);
  const Table* shape = rules.empty() ? nullptr : &table;
  if (shape != nullptr && !rules.front()->key_columns.empty()) {
    own_tables_.emplace_back(table).key = named_key(table, *rules.front());
    shape = &own_tables_.back();
  }
  return shapes_[&table] = shape;
}

}  // namespace trailspan::mapping
