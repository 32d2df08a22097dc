#include "replicat/router.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/log.h"
#include "common/base/text.h"
#include "engines/api/matching.h"

namespace trailspan::replicat {
namespace {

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
      throw mapping_error(route.source->name, route.target,
                          fmt::format("KEYCOLS names {}, which is not copied", name.text),
                          fmt::format("Correct the MAP at {}.", rule.place));
    }
    // Even if no update has come yet: by then the log would already lack the old value.
    if (!can_locate_by(route, *column) && !route.source->key.empty()) {
      throw mapping_error(
          route.source->name, route.target,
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
    route.key = route.copied_columns();
    route.key_kind = KeyKind::whole_row;
    return;
  }
  route.key_kind = holds_enforced(route.key) ? KeyKind::unique : KeyKind::unenforced;
}

}  // namespace

Destination plan_destination(const Table& source, const MappedTable& mapped,
                             const TargetTable& target) {
  Route route{.source = &source, .target = mapped.target};
  route.target_columns = match_columns(source, mapped.target, target);
  choose_key(route, *mapped.rule, target);
  route.compares = mapped.rule->compares;
  const bool complete = std::ranges::all_of(target.columns, [&](const TargetColumn& column) {
    return column.generated || std::ranges::count(route.target_columns, column.name) > 0;
  });
  return {.route = std::move(route),
          .reacts = target.reacts,
          .handles_collisions = mapped.rule->handles_collisions,
          .writes_every_column = complete};
}

void Router::check_named_targets() {
  for (const mapping::Rule& rule : rules_.included) {
    const TableName named{rule.source.schema.text, rule.source.table.text};
    if (!rule.source.is_wildcard() && !rules_.excludes(named)) find_target(rule, named);
  }
}

const Destination& Router::add(const Table& source, const MappedTable& mapped) {
  Destination& added =
      all_.emplace_back(plan_destination(source, mapped, target_.describe(mapped.target)));
  added.lane = lanes_.try_emplace(mapped.target, lanes_.size()).first->second;
  added.line = line(source.name, mapped.target);
  return added;
}

const std::vector<const Destination*>& Router::destinations(const Table& source) {
  if (const auto known = known_.find(&source); known != known_.end()) return known->second;
  std::vector<const Destination*> found;
  for (const MappedTable& mapped : targets(source.name)) {
    const Destination& added = add(source, mapped);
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

const Destination& Router::own_destination(const Table& target) {
  const mapping::Rule plain;
  return add(*own_tables_.insert(target).first, {&plain, target.name});
}

void Router::forget(const TableName& source) {
  erase_if(known_, [&](const auto& each) { return each.first->name == source; });
}

Router::Survey Router::survey(const TableName& source) {
  Survey survey;
  for (const mapping::Rule* rule : rules_.matching(source)) {
    const std::optional<TableName> found = find_table(target_, rule->target_for(source));
    std::vector<TableName>& names = found ? survey.present : survey.missing;
    const TableName name = found.value_or(rule->new_target_for(source));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return survey;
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
  return statistics_.line(source, target);
}

TableName Router::find_target(const mapping::Rule& rule, const TableName& source) {
  const mapping::TablePattern wanted = rule.target_for(source);
  if (const auto found = find_table(target_, wanted)) return *found;
  Error error{
      {.failed = fmt::format("cannot map {}", source.text()),
       .cause = fmt::format("the target has no table {}.{}", wanted.schema.text, wanted.table.text),
       .remedy = "Create it, or have LOAD REPLICAT do so; correct the MAP; or leave the table out "
                 "with MAPEXCLUDE."}};
  error.add_context(rule.place);
  throw Error{error};
}

}  // namespace trailspan::replicat
