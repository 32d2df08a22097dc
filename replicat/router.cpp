#include "replicat/router.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"

namespace trailspan::replicat {
namespace {

template <typename Columns>
std::vector<std::string> names_of(const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const auto& column : columns) names.push_back(column.name);
  return names;
}

Error mapping_error(const Route& route, std::string cause, std::string remedy) {
  return Error{
      {.failed = fmt::format("cannot map {} to {}", route.source->name.text(), route.target.text()),
       .cause = std::move(cause),
       .remedy = std::move(remedy)}};
}

std::vector<std::string> map_columns(const Route& route, const TargetTable& target) {
  const std::vector<std::string> names = names_of(target.columns);
  std::vector<std::string> mapped;
  for (const Column& column : route.source->columns) {
    const auto place = mapping::resolve({column.name}, names);
    // The target computes its generated columns itself, and may do without the source's.
    if (place ? target.columns[*place].generated : column.withheld) {
      mapped.emplace_back();
    } else if (!place || std::ranges::count(mapped, names[*place]) > 0) {
      throw mapping_error(route, fmt::format("the target has no column {}", column.name),
                          "Add the column to the target; DDL is not replicated.");
    } else if (column.withheld) {
      throw mapping_error(
          route,
          fmt::format("column {} is generated at the source, which does not log it", column.name),
          "Make it a generated column on the target too.");
    } else {
      mapped.push_back(names[*place]);
    }
  }
  return mapped;
}

bool can_locate_by(const Route& route, std::size_t column) {
  return route.source->columns[column].old_value_logged && !route.target_columns[column].empty();
}

// The target's unique keys in source columns, if the trail tells their old values.
std::vector<ColumnList> usable_keys(const Route& route, const TargetTable& target) {
  std::vector<ColumnList> usable;
  for (const ColumnList& unique : target.unique_keys) {
    ColumnList key;
    for (const std::size_t place : unique) {
      const auto found = std::ranges::find(route.target_columns, target.columns[place].name);
      const auto column = static_cast<std::size_t>(found - route.target_columns.begin());
      if (found != route.target_columns.end() && can_locate_by(route, column))
        key.push_back(column);
    }
    if (key.size() == unique.size()) usable.push_back(std::move(key));
  }
  return usable;
}

ColumnList named_key(const Route& route, const mapping::Rule& rule) {
  const std::vector<std::string> names = names_of(route.source->columns);
  ColumnList key;
  for (const mapping::NamePattern& name : rule.key_columns) {
    const auto column = mapping::resolve(name, names);
    if (!column || route.target_columns[*column].empty()) {
      throw mapping_error(route, fmt::format("KEYCOLS names {}, which is not copied", name.text),
                          fmt::format("Correct the MAP at {}.", rule.place));
    }
    // Even if no update has come yet: by then the log would already lack the old value.
    if (!can_locate_by(route, *column) && !route.source->key.empty()) {
      throw mapping_error(
          route,
          fmt::format("KEYCOLS names {}, whose old values the source does not log", name.text),
          fmt::format("Remove KEYCOLS until the changes so far are applied, and run ADD TRANDATA "
                      "{}, ALLCOLS on the source.",
                      route.source->name.text()));
    }
    if (std::ranges::count(key, *column) == 0) key.push_back(*column);
  }
  return key;
}

// KEYCOLS, else a key that the target enforces, else the source's key, else the whole row.
void choose_key(Route& route, const mapping::Rule& rule, const TargetTable& target) {
  const std::vector<ColumnList> enforced = usable_keys(route, target);
  const ColumnList& source_key = route.source->key;
  const auto is_usable = [&](std::size_t column) { return can_locate_by(route, column); };
  const auto holds_enforced = [&](const ColumnList& key) {
    return std::ranges::any_of(enforced, [&](const ColumnList& unique) {
      return std::ranges::all_of(unique,
                                 [&](auto each) { return std::ranges::count(key, each) > 0; });
    });
  };
  if (!rule.key_columns.empty()) {
    route.key = named_key(route, rule);
  } else if (!source_key.empty() && std::ranges::all_of(source_key, is_usable) &&
             (enforced.empty() || holds_enforced(source_key))) {
    route.key = source_key;
  } else if (!enforced.empty()) {
    route.key = enforced.front();
  } else {
    for (std::size_t column = 0; column < route.target_columns.size(); ++column) {
      if (!route.target_columns[column].empty()) route.key.push_back(column);
    }
    route.key_kind = KeyKind::whole_row;
    return;
  }
  route.key_kind = holds_enforced(route.key) ? KeyKind::unique : KeyKind::unenforced;
}

}  // namespace

Destination plan_destination(const Table& source, const MappedTable& mapped,
                             const TargetTable& target) {
  Route route{.source = &source, .target = mapped.target};
  route.target_columns = map_columns(route, target);
  choose_key(route, *mapped.rule, target);
  const bool complete = std::ranges::all_of(target.columns, [&](const TargetColumn& column) {
    return column.generated || std::ranges::count(route.target_columns, column.name) > 0;
  });
  return {.route = std::move(route), .reacts = target.reacts, .writes_every_column = complete};
}

Router::Router(const mapping::Rules& rules, Target& target, process::Statistics& statistics)
    : rules_{rules}, target_{target}, statistics_{statistics} {
  for (const mapping::Rule& rule : rules.included) {
    const TableName named{rule.source.schema.text, rule.source.table.text};
    if (!rule.source.is_wildcard() && !rules.excludes(named)) find_target(rule, named);
  }
}

const std::vector<const Destination*>& Router::destinations(const Table& source) {
  if (const auto known = known_.find(&source); known != known_.end()) return known->second;
  std::vector<const Destination*> found;
  for (const MappedTable& mapped : targets(source.name)) {
    Destination& added =
        all_.emplace_back(plan_destination(source, mapped, target_.describe(mapped.target)));
    added.lane = lanes_.try_emplace(mapped.target, lanes_.size()).first->second;
    added.line = line(source.name, mapped.target);
    if (added.route.key_kind == KeyKind::whole_row) {
      log::warning(log::Event::no_unique_key,
                   fmt::format("No unique key is defined for table {}. Updates and deletes compare "
                               "all columns, and scan the table.",
                               mapped.target.text()));
    }
    found.push_back(&added);
  }
  return known_[&source] = std::move(found);
}

std::vector<MappedTable> Router::targets(const TableName& source) {
  std::vector<MappedTable> mapped;
  for (const mapping::Rule* rule : rules_.matching(source)) {
    TableName target = find_target(*rule, source);
    // Of several MAPs from one table to one table, the first holds.
    if (std::ranges::count(mapped, target, &MappedTable::target) == 0) {
      mapped.push_back({rule, std::move(target)});
    }
  }
  return mapped;
}

process::Statistics::Line Router::line(const TableName& source, const TableName& target) {
  return statistics_.line(fmt::format("Replicating from {} to {}", source.text(), target.text()));
}

TableName Router::find_target(const mapping::Rule& rule, const TableName& source) {
  const mapping::TablePattern wanted = rule.target_for(source);
  std::vector<TableName> found = target_.find_tables({wanted.schema.text, wanted.table.text});
  // Narrows the candidates to those whose schema, and then whose name, is the one meant.
  for (const auto& [pattern, part] :
       {std::pair{&wanted.schema, &TableName::schema}, {&wanted.table, &TableName::name}}) {
    std::vector<std::string> names;
    for (const TableName& each : found) {
      if (std::ranges::count(names, each.*part) == 0) names.push_back(each.*part);
    }
    const auto meant = mapping::resolve(*pattern, names);
    std::erase_if(found, [&, member = part](const TableName& each) {
      return !meant || each.*member != names[*meant];
    });
  }
  if (!found.empty()) return found.front();
  Error error{
      {.failed = fmt::format("cannot map {}", source.text()),
       .cause = fmt::format("the target has no table {}.{}", wanted.schema.text, wanted.table.text),
       .remedy = "Create it, correct the MAP, or leave the table out with MAPEXCLUDE."}};
  error.add_context(rule.place);
  throw Error{error};
}

}  // namespace trailspan::replicat
