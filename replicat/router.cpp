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

// Such a column may also be left out of an insert, by @COLSTAT.
bool is_computed_anew(const Column& column) {
  return expression::is_computed(column) && !column.old_value_logged;
}

// Without what a row's values do not decide, be it computed here or on its way.
void use_whole_row(Route& route, const Table& source, mapping::Mapper* mapper) {
  route.key = route.copied_columns();
  route.key_kind = KeyKind::whole_row;
  const auto is_useless = [&](std::size_t column) {
    return (mapper != nullptr && !mapper->projection().is_repeatable(column)) ||
           (source.key.empty() && is_computed_anew(route.source->columns[column]));
  };
  // With no column at all, any row would do.
  if (!std::ranges::all_of(route.key, is_useless)) std::erase_if(route.key, is_useless);
}

// KEYCOLS, else a key that the target enforces, else the source's key, else the whole row.
// False if it comes to that.
bool choose_key(Route& route, const mapping::Rule& rule, const TargetTable& target) {
  // Rows with a key are inserted in its order, and a history's must keep the source's.
  if (rule.only_inserts() && !rule.handles_collisions) return false;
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
    return false;
  }
  route.key_kind = holds_enforced(route.key) ? KeyKind::unique : KeyKind::unenforced;
  return true;
}

}  // namespace

Destination plan_destination(const Table& source, const MappedTable& mapped,
                             const TargetTable& target) {
  const mapping::Rule& rule = *mapped.rule;
  std::shared_ptr<mapping::Mapper> mapper;
  if (!rule.is_plain())
    mapper = std::make_shared<mapping::Mapper>(rule, source, writable_columns(target));
  Route route{.source = mapper ? &mapper->output() : &source, .target = mapped.target};
  route.target_columns = match_columns(*route.source, mapped.target, target);
  if (!choose_key(route, rule, target)) use_whole_row(route, source, mapper.get());
  if (mapper) mapper->projection().find_rows_by(route.key);
  route.compares = rule.compares;
  const auto is_written = [&](const TargetColumn& column) {
    return column.generated || std::ranges::count(route.target_columns, column.name) > 0;
  };
  const bool complete = std::ranges::all_of(target.columns, is_written) &&
                        std::ranges::none_of(route.source->columns, is_computed_anew);
  return {.route = std::move(route),
          .reacts = target.reacts,
          .handles_collisions = rule.handles_collisions,
          .writes_every_column = complete,
          .inserts_missing_updates = rule.inserts_missing_updates,
          .rule = &rule,
          .mapper = std::move(mapper)};
}

void Router::check_named_targets(bool awaits_ddl) {
  for (const mapping::Rule& rule : rules_.included) {
    if (rule.source.is_wildcard() ||
        rules_.excludes({rule.source.schema.text, rule.source.table.text}))
      continue;
    const TableName source{rule.source.schema.text, rule.source.table.text};
    if (awaits_ddl && !find_table(target_, rule.target_for(source))) {
      log::warning(log::Event::ddl, fmt::format("{}: the target has no table {} yet.", rule.place,
                                                rule.target_for(source).spelling()));
      continue;
    }
    check_target(rule);
    if (rule.exception) check_target(*rule.exception);
  }
}

void Router::check_target(const mapping::Rule& rule) {
  const TableName target = find_target(rule, {rule.source.schema.text, rule.source.table.text});
  if (!rule.column_map) return;
  const mapping::TargetColumns columns = writable_columns(target_.describe(target));
  if (!columns) return;
  for (const mapping::Assignment& entry : rule.column_map->columns)
    mapping::assigned_column(entry, *columns);
}

Destination& Router::add(const Table& source, const MappedTable& mapped) {
  Destination& added =
      all_.emplace_back(plan_destination(source, mapped, target_.describe(mapped.target)));
  added.lane = lanes_.try_emplace(mapped.target, lanes_.size()).first->second;
  added.line = line(source.name, mapped.target);
  return added;
}

void Router::add_resolving(Destination& plain) {
  if (plain.route.key_kind != KeyKind::unique) {
    log::warning(log::Event::no_unique_key,
                 fmt::format("Conflicts in table {} are not looked for, since it enforces no key.",
                             plain.route.target.text()));
    return;
  }
  Destination& resolving = all_.emplace_back(plain);
  const Route& route = plain.route;
  auto plan = std::make_shared<ConflictPlan>(*plain.rule, route, target_.describe(route.target));
  if (plan->versions) target_.describe(plan->versions->route.target);
  for (const ForeignKey& key : route.source->foreign_keys) {
    for (const TableName& parent : survey(key.parent).present)
      plan->add_parent(route, key, parent, target_.describe(parent).columns);
  }
  resolving.conflicts = std::move(plan);
  resolving.route.source = &resolving.conflicts->table;
  plain.resolving = &resolving;
}

const std::vector<const Destination*>& Router::destinations(const Table& source) {
  if (const auto known = known_.find(&source); known != known_.end()) return known->second;
  std::vector<const Destination*> found;
  for (const MappedTable& mapped : targets(source.name)) {
    Destination& added = add(source, mapped);
    if (const mapping::Rule* exception = mapped.rule->exception.get())
      added.exception = &add(source, {exception, find_target(*exception, source.name)});
    if (added.route.key_kind == KeyKind::whole_row && !mapped.rule->only_inserts() &&
        target_.publisher() == nullptr && keyless_.insert(mapped.target).second) {
      log::warning(log::Event::no_unique_key,
                   fmt::format("No unique key is defined for table {}. Updates and deletes compare "
                               "all columns, and scan the table.",
                               mapped.target.text()));
    }
    if (mapped.rule->conflicts.are_given()) add_resolving(added);
    found.push_back(&added);
  }
  return known_[&source] = std::move(found);
}

const Destination& Router::own_destination(const Table& target) {
  static const mapping::Rule kPlain;
  auto& [table, destination] = *own_tables_.try_emplace(target).first;
  if (destination == nullptr) destination = &add(table, {&kPlain, target.name});
  return *destination;
}

const Table& Router::own_columns(const TableName& target) {
  if (const auto known = own_columns_.find(target); known != own_columns_.end())
    return known->second;
  Table table{target};
  mapping::TargetColumns columns = writable_columns(target_.describe(target));
  for (std::string& name : columns.value()) table.columns.push_back({std::move(name)});
  return own_columns_[target] = std::move(table);
}

void Router::forget(const TableName& source) {
  for (auto& [table, destination] : own_tables_) destination = nullptr;
  erase_if(known_, [&](const auto& each) { return each.first->name == source; });
}

void Router::clear() {
  ++generation_;
  target_.forget_routes();
  known_.clear();
  all_.clear();
  own_tables_.clear();
  own_columns_.clear();
}

Router::Survey Router::survey(const TableName& source) {
  Survey survey;
  for (const mapping::Rule* rule : rules_.matching(source)) {
    if (rule->only_inserts()) continue;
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
    const auto first = std::ranges::find(mapped, target, &MappedTable::target);
    if (first == mapped.end() || rule->allows_same_target) {
      mapped.push_back({rule, std::move(target)});
    } else if (!rule->is_plain() &&
               rule->source.is_wildcard() == first->rule->source.is_wildcard()) {
      throw rule->error(
          {.failed = fmt::format("this MAP has no effect on {}", source.text()),
           .cause = fmt::format("the one at {} has the same target", first->rule->place),
           .remedy = "Remove one, or have both applied with ALLOWDUPTARGETMAP."});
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
  throw rule.error(
      {.failed = fmt::format("cannot map {}", source.text()),
       .cause = fmt::format("the target has no table {}.{}", wanted.schema.text, wanted.table.text),
       .remedy =
           fmt::format("Create it{}; correct the MAP; or leave the table out with MAPEXCLUDE.",
                       rule.only_inserts() ? "" : ", or have LOAD REPLICAT do so")});
}

}  // namespace trailspan::replicat
