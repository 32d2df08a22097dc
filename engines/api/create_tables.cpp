#include "engines/api/create_tables.h"

#include <fmt/format.h>

#include "common/base/text.h"
#include "engines/api/table_sql.h"

namespace trailspan {

Creation create_tables(Target& target, std::span<const NewTable> tables) {
  const Dialect dialect = target.dialect();
  std::map<std::string, Parent> parents;
  for (const auto& [name, outline] : tables)
    parents[to_lower(outline.table.name.text())] = {name, &outline.table};
  const auto find_parent = [&](const TableName& source) -> std::optional<Parent> {
    const auto found = parents.find(to_lower(source.text()));
    if (found == parents.end()) return std::nullopt;
    return found->second;
  };

  Creation creation;
  std::vector<DdlStep> others;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const auto& [name, outline] = tables[i];
    try {
      std::vector<std::string> statements = dialect.make_room(name);
      TableSql sql{dialect, name, outline, find_parent};
      sql.create();
      for (const DdlStep& step : sql.steps) {
        if (step.need == DdlStep::Need::required) statements.push_back(step.sql);
      }
      target.run(statements);
      for (DdlStep& step : sql.steps) {
        step.what = fmt::format("{}: {}", outline.table.name.text(), step.what);
        if (step.need != DdlStep::Need::required) others.push_back(std::move(step));
      }
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      creation.failures[i] = fmt::format("cannot create table {}: {}", name.text(), error.what());
    }
  }
  for (const DdlStep& step : others) {
    if (step.sql.empty()) {
      creation.omitted.push_back(step.what);
    } else if (const auto rejection = target.alter(step.sql)) {
      creation.omitted.push_back(fmt::format("{}: {}", step.what, rejection->error));
    }
  }
  return creation;
}

}  // namespace trailspan
