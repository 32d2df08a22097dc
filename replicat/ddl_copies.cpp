#include "replicat/ddl_copies.h"

#include <algorithm>

#include "common/base/text.h"
#include "engines/api/matching.h"

namespace trailspan::replicat {
namespace {

using mapping::Rule;
using mapping::Rules;

// Each MAP that takes one side, with the target's name there.
using Side = std::vector<std::pair<const Rule*, TableName>>;

Side find_side(const Rules& rules, Target& target, const DdlObject& object,
               const std::optional<DdlPlace>& place, bool has_partitions) {
  if (!place || !place->is_taken) return {};
  const bool is_table = object.type == kTableType;
  const std::optional<TableName> source = rules.taken_as(place->name, place->owner);
  if (is_table && source && source != place->name && !has_partitions) return {};
  if (!is_table && !object.type.ends_with("VIEW"))
    return {{nullptr, rules.in_target_schema(place->name)}};
  if (!source) return {{nullptr, place->name}};

  Side side;
  for (const Rule* rule : rules.matching(*source)) {
    TableName name = rule->new_target_for(place->name);
    if (!rule->source.matches(place->name))
      name.name = place->name.name;  // a partition
    else if (is_table)
      name = find_table(target, rule->target_for(place->name)).value_or(name);
    if (std::ranges::count(side, name, &Side::value_type::second) == 0)
      side.emplace_back(rule, name);
  }
  return side;
}

// Whether the MAP could bring another table to that target.
bool also_feeds(const Rule& rule, const TableName& source, const TableName& target) {
  const auto guess = [](const mapping::NamePattern& part, const std::string& otherwise) {
    return part.is_wildcard() ? otherwise : part.text;
  };
  const TableName other{guess(rule.source.schema, target.schema),
                        guess(rule.source.table, target.name)};
  const bool gathers = rule.source.table.is_wildcard() && !rule.target.table.is_wildcard();
  // A MAP of every schema into one is how a single schema is usually renamed, so it takes a table
  // that has been seen to show otherwise.
  const bool is_same =
      equal_ignoring_case(other.name, source.name) &&
      (rule.source.schema.is_wildcard() || equal_ignoring_case(other.schema, source.schema));
  return rule.target_for(other).matches(target) &&
         (gathers || (!is_same && rule.source.matches(other)));
}

}  // namespace

std::vector<Copy> find_copies(const Rules& rules, Target& target, const DdlObject& object,
                              bool has_partitions) {
  Side before = find_side(rules, target, object, object.before, has_partitions);
  const Side after = find_side(rules, target, object, object.after, has_partitions);
  std::vector<Copy> copies;
  for (const auto& [rule, name] : after) {
    Copy& copy = copies.emplace_back(Copy{.to = name, .rule = rule});
    auto old = std::ranges::find(before, rule, &Side::value_type::first);
    if (old == before.end() && before.size() == 1 && after.size() == 1) old = before.begin();
    if (old == before.end()) continue;
    copy.from = old->second;
    copy.changes_rule = old->first != rule && (old->first == nullptr || rule == nullptr ||
                                               !old->first->is_plain() || !rule->is_plain());
    before.erase(old);
  }
  for (const auto& [rule, name] : before) copies.push_back({.from = name, .rule = rule});
  return copies;
}

bool may_share_target(const Rules& rules, const Rule& rule, const TableName& source,
                      const TableStates& known) {
  const TableName target = rule.new_target_for(source);
  const bool is_shared = std::ranges::any_of(
      rules.included, [&](const Rule& each) { return also_feeds(each, source, target); });
  const auto is_namesake = [&](const auto& each) {
    const auto& [name, state] = each;
    return name.name == source.name && name != source && !state.is_gone && !state.is_left_behind &&
           rule.source.matches(name) && rule.new_target_for(name) == target;
  };
  return is_shared || std::ranges::any_of(known, is_namesake);
}

std::string_view hindrance(const Rules& rules, const Rule& rule, const TableName& source,
                           const TableStates& known) {
  if (!rule.takes_truncates() || !rule.operations.all() ||
      rule.applied_as(Operation::update) != Operation::update)
    return "its target is meant to keep rows that the source does not";
  if (rule.column_map && !rule.column_map->uses_defaults) return "its COLMAP has no USEDEFAULTS";
  if (rule.splits()) return "it would run once for each @RANGE";
  return may_share_target(rules, rule, source, known) ? "other tables may share its target" : "";
}

// An extension's types and functions stay in their schema. A table is never looked for under the
// source's name, which may be the source's very table.
TableName find_counterpart(const Rules& rules, const Dialect& dialect, const TableName& name) {
  const std::vector<const Rule*> matching = rules.matching(name);
  TableName moved = rules.in_target_schema(name);
  TableName mapped = matching.empty() ? moved : matching.front()->new_target_for(name);
  if (mapped == name || dialect.find(mapped) != Occupant::none) return mapped;
  return dialect.find(moved) != Occupant::none || dialect.find(name) == Occupant::relation ? moved
                                                                                           : name;
}

}  // namespace trailspan::replicat
