#include "replicat/conflict_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trailspan::replicat {
namespace {

using mapping::Conflict;
using mapping::Resolution;

class Columns {
 public:
  Columns(const mapping::Rule& rule, const Route& route) : rule_{rule}, route_{route} {}

  [[nodiscard]] Error error(std::string cause, std::string remedy) const {
    return rule_.error(
        {.failed = fmt::format("cannot look for conflicts in {}", route_.target.text()),
         .cause = std::move(cause),
         .remedy = std::move(remedy)});
  }

  [[nodiscard]] std::size_t find(const mapping::NamePattern& name) const {
    if (const auto place = mapping::resolve(name, route_.target_columns)) return *place;
    throw error(fmt::format("no column {} is written there", name.text), "Correct the MAP.");
  }

  [[nodiscard]] ColumnList find(const std::vector<mapping::NamePattern>& names) const {
    ColumnList places;
    for (const mapping::NamePattern& name : names) {
      if (const std::size_t place = find(name); std::ranges::count(route_.key, place) == 0)
        places.push_back(place);
    }
    return places;
  }

  // Beside the key.
  [[nodiscard]] ColumnList all_but(const ColumnList& taken) const {
    ColumnList rest = route_.copied_columns();
    std::erase_if(rest, [&](std::size_t i) {
      return std::ranges::count(taken, i) + std::ranges::count(route_.key, i) > 0;
    });
    return rest;
  }

  [[nodiscard]] ConflictPlan::Compared choose(const mapping::OldColumns& old) const {
    using enum mapping::OldColumns::Choice;
    if (old.choice == modified) return {.if_modified = all_but({})};
    return {old.choice == listed ? find(old.list) : all_but(find(old.list))};
  }

  // With no DEFAULT, the other columns are written as they come.
  [[nodiscard]] std::vector<ConflictPlan::Group> plan(
      const std::vector<mapping::ColumnGroup>& groups) const {
    std::vector<ConflictPlan::Group> planned;
    ConflictPlan::Group rest;
    ColumnList taken;
    for (const auto& [resolution, judge, names] : groups) {
      ConflictPlan::Group& group = names.empty() ? rest : planned.emplace_back();
      group = {resolution, judge ? find(*judge) : 0, find(names)};
      for (const std::size_t i : group.columns) {
        if (std::ranges::count(taken, i) > 0)
          throw error(fmt::format("column {} is in two groups", route_.target_columns[i]),
                      "Leave it in one.");
        taken.push_back(i);
      }
    }
    rest.columns = all_but(taken);
    planned.push_back(std::move(rest));
    return planned;
  }

  void require_old_values(const ColumnList& columns) const {
    for (const std::size_t i : columns) {
      if (route_.source->columns[i].old_value_logged) continue;
      throw error(fmt::format("the source does not log the old values of {}",
                              route_.source->columns[i].name),
                  "Give the extract's TABLE the option GETBEFORECOLS (ON UPDATE ALL, ON DELETE "
                  "ALL), and restart it.");
    }
  }

 private:
  const mapping::Rule& rule_;
  const Route& route_;
};

void plan_versions(ConflictPlan::VersionTable& versions, const Columns& columns, const Route& route,
                   const TargetTable& target) {
  auto& [key, table, side] = versions;
  table = {.name = target.versions.value(), .engine = route.source->engine};
  for (const std::size_t place : target.unique_keys.at(0)) {
    key.push_back(columns.find(mapping::NamePattern{target.columns[place].name, true}));
    table.key.push_back(table.columns.size());
    table.columns.push_back(route.source->columns[key.back()]);
    table.columns.back().name = fmt::format("k{}", key.size());
  }
  if (!std::ranges::is_permutation(key, route.key))
    throw columns.error("its versions go by its primary key, and this MAP by another",
                        "Give both sites the same primary key, and remove KEYCOLS.");
  for (const auto& [name, type] : {std::pair{"clock", ValueType::int64},
                                   {"site", ValueType::int64},
                                   {"deleted", ValueType::boolean}})
    table.columns.push_back({.name = name, .type = type, .encoding = Encoding::binary});
  side = {&table, table.name, names_of(table.columns), table.key};
}

}  // namespace

ConflictPlan::ConflictPlan(const mapping::Rule& rule, const Route& route, const TargetTable& target)
    : table{*route.source},
      received{route.source},
      goes_by_version{rule.conflicts.go_by_version()} {
  const Columns columns{rule, route};
  if (goes_by_version && target.versions)
    plan_versions(versions.emplace(VersionTable{}), columns, route, target);
  for (const auto& [conflict, groups] : rule.conflicts.resolutions)
    resolutions[conflict] = columns.plan(groups);
  // A rule for a row that differs is of no use unless something is compared.
  const auto compare = [&](Conflict conflict,
                           mapping::OldColumns mapping::ComparedColumns::* part) {
    if (rule.conflicts.compared) return columns.choose(*rule.conflicts.compared.*part);
    return goes_by_version || resolutions.contains(conflict) ? columns.choose({}) : Compared{};
  };
  on_update = compare(Conflict::update_row_exists, &mapping::ComparedColumns::on_update);
  on_delete = compare(Conflict::delete_row_exists, &mapping::ComparedColumns::on_delete);
  // A delete modifies every column.
  std::ranges::move(std::exchange(on_delete.if_modified, {}), std::back_inserter(on_delete.always));

  for (const Group& group : resolutions.contains(Conflict::update_row_exists)
                                ? resolutions[Conflict::update_row_exists]
                                : std::vector<Group>{}) {
    if (group.resolution == Resolution::use_delta)
      std::ranges::copy(group.columns, std::back_inserter(counters));
  }
  for (const std::size_t i : counters) {
    Column& column = table.columns[i];
    if (!is_number(column.type) && column.type != ValueType::dynamic)
      throw columns.error(fmt::format("USEDELTA cannot add up column {}", column.name),
                          "Name only numbers in its COLS.");
    if (column.type == ValueType::dynamic) column.type = ValueType::decimal;
    column.encoding = Encoding::text;
    on_update.always.push_back(i);
  }
  for (const ColumnList* each : {&on_update.always, &on_update.if_modified, &on_delete.always})
    columns.require_old_values(*each);
}

void ConflictPlan::add_parent(const Route& route, const ForeignKey& key, const TableName& parent,
                              const std::vector<TargetColumn>& columns) {
  Parent link{{.source = &table, .target = parent, .key = key.columns, .only_looks = true}, route};
  link.route.target_columns.resize(table.columns.size());
  link.child.source = &table;
  link.child.only_looks = true;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    const std::size_t column = key.columns[i];
    const auto found = mapping::resolve({key.parent_columns[i]}, names_of(columns));
    if (!found || route.target_columns[column].empty()) return;
    link.route.target_columns[column] = columns[*found].name;
    if (std::ranges::count(route.key, column) == 0) link.child.key.push_back(column);
  }
  parents.push_back(std::move(link));
}

}  // namespace trailspan::replicat
