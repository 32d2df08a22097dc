#include "engines/api/matching.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan {

std::optional<TableName> pick_table(const mapping::TablePattern& wanted,
                                    std::vector<TableName> candidates) {
  // Narrows them to those whose schema, and then whose name, is the one meant.
  for (const auto& [pattern, part] :
       {std::pair{&wanted.schema, &TableName::schema}, {&wanted.table, &TableName::name}}) {
    std::vector<std::string> names;
    for (const TableName& each : candidates) {
      if (std::ranges::count(names, each.*part) == 0) names.push_back(each.*part);
    }
    const auto meant = mapping::resolve(*pattern, names);
    std::erase_if(candidates, [&, member = part](const TableName& each) {
      return !meant || each.*member != names[*meant];
    });
  }
  if (candidates.empty()) return std::nullopt;
  return candidates.front();
}

std::optional<TableName> find_table(Target& target, const mapping::TablePattern& wanted) {
  return pick_table(wanted, target.find_tables({wanted.schema.text, wanted.table.text}));
}

std::optional<std::vector<std::string>> writable_columns(const TargetTable& target) {
  if (target.takes_any_columns) return std::nullopt;
  std::vector<std::string> names;
  for (const TargetColumn& column : target.columns) {
    if (!column.generated) names.push_back(column.name);
  }
  return names;
}

std::vector<std::string> match_columns(const Table& source, const TableName& name,
                                       const TargetTable& target) {
  const std::vector<std::string> names = names_of(target.columns);
  std::vector<std::string> mapped;
  for (const Column& column : source.columns) {
    if (target.takes_any_columns) {
      mapped.push_back(column.withheld ? "" : column.name);
      continue;
    }
    const auto place = mapping::resolve({column.name}, names);
    // The target computes its generated columns itself, and may do without the source's.
    if (place ? target.columns[*place].generated : column.withheld) {
      mapped.emplace_back();
    } else if (!place || std::ranges::count(mapped, names[*place]) > 0) {
      throw mapping_error(source.name, name,
                          fmt::format("the target has no column {}", column.name),
                          "Add the column to the target; DDL in the extract's file does so for "
                          "later ones. To leave it out, give the MAP a COLMAP.");
    } else if (column.withheld) {
      throw mapping_error(
          source.name, name,
          fmt::format("column {} is generated at the source, which does not log it", column.name),
          "Make it a generated column on the target too.");
    } else {
      mapped.push_back(names[*place]);
    }
  }
  return mapped;
}

void advance_sequences(Target& target, const mapping::Rules& maps,
                       std::span<const SequenceValue> values) {
  for (const auto& [sequence, value] : values) {
    if (maps.for_schema(sequence.schema) != nullptr)
      target.advance_sequence(maps.in_target_schema(sequence), value);
  }
  target.commit_set_up();
}

Error mapping_error(const TableName& source, const TableName& target, std::string cause,
                    std::string remedy) {
  return Error{{.failed = fmt::format("cannot map {} to {}", source.text(), target.text()),
                .cause = std::move(cause),
                .remedy = std::move(remedy)}};
}

}  // namespace trailspan
