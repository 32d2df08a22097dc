#include "extract/statement_check.h"

#include <algorithm>

#include "common/mapping/selector.h"
#include "engines/registry.h"

namespace trailspan {

std::vector<Table> logged_definitions(const DatabaseAddress& database,
                                      const mapping::Rules& rules) {
  const auto snapshot = engine_for(database).open_snapshot(database, rules, Snapshot::Anchor::none);
  std::vector<Table> tables;
  for (const ListedTable& listed : snapshot->tables()) {
    Table& table = tables.emplace_back(listed.table);
    if (table.key.empty() || !snapshot->logs_only_key(table)) continue;
    for (Column& column : table.columns) column.old_value_logged = false;
    for (const std::size_t column : table.key) table.columns[column].old_value_logged = true;
  }
  return tables;
}

void check_statements(const DatabaseAddress& database, const mapping::Rules& rules) {
  if (std::ranges::all_of(rules.included, &mapping::Rule::is_plain)) return;
  for (const Table& table : logged_definitions(database, rules)) [[maybe_unused]]
    const mapping::Selection trial{rules, table};
}

}  // namespace trailspan
