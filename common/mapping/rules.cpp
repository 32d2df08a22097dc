#include "common/mapping/rules.h"

#include <algorithm>

#include "common/base/text.h"

namespace trailspan::mapping {
namespace {

NamePattern substitute(NamePattern pattern, const std::string& name) {
  if (const auto star = pattern.text.find('*'); !pattern.quoted && star != std::string::npos) {
    pattern.text.replace(star, 1, name);
  }
  return pattern;
}

}  // namespace

Operation Rule::applied_as(Operation operation) const {
  if (inserts_all_records) return Operation::insert;
  if (operation == Operation::update && inserts_updates) return Operation::insert;
  if (operation == Operation::remove && inserts_deletes) return Operation::insert;
  return operation == Operation::remove && updates_deletes ? Operation::update : operation;
}

bool Rule::only_inserts() const {
  return applied_as(Operation::update) == Operation::insert &&
         applied_as(Operation::remove) == Operation::insert;
}

// A target that keeps deleted rows keeps truncated ones too.
bool Rule::takes_truncates() const {
  return truncates && applied_as(Operation::remove) == Operation::remove;
}

bool Rule::shapes_rows() const {
  return shapes_columns() || !filters.empty() || !operations.inserts;
}

bool Rule::splits() const {
  std::vector<const expression::Node*> unseen;
  unseen.reserve(filters.size());
  for (const Filter& filter : filters) unseen.push_back(&filter.condition.root);
  while (!unseen.empty()) {
    const expression::Node& node = *unseen.back();
    unseen.pop_back();
    if (node.kind == expression::Piece::Kind::function && equal_ignoring_case(node.text, "@RANGE"))
      return true;
    for (const expression::Node& operand : node.operands) unseen.push_back(&operand);
  }
  return false;
}

bool Rules::splits(const TableName& table) const {
  return std::ranges::any_of(matching(table), &Rule::splits);
}

bool Rule::is_plain() const {
  return !shapes_rows() && tokens.empty() && operations.all() &&
         applied_as(Operation::update) == Operation::update &&
         applied_as(Operation::remove) == Operation::remove;
}

Error Rule::error(Explanation explanation) const {
  Error error{std::move(explanation)};
  error.add_context(place);
  return error;
}

TablePattern Rule::target_for(const TableName& table) const {
  return {substitute(target.schema, table.schema), substitute(target.table, table.name)};
}

TableName Rule::new_target_for(const TableName& table) const {
  const auto name = [](NamePattern pattern, const std::string& source_name) {
    if (!pattern.quoted) pattern.text = to_lower(pattern.text);
    return substitute(std::move(pattern), source_name).text;
  };
  return {name(target.schema, table.schema), name(target.table, table.name)};
}

Rules Rules::of(std::span<const TablePattern> tables) {
  Rules rules;
  for (const TablePattern& pattern : tables) rules.included.push_back({.source = pattern});
  return rules;
}

Rules Rules::of(std::span<const TableName> tables) {
  Rules rules;
  for (const TableName& name : tables)
    rules.included.push_back({.source = TablePattern::exactly(name)});
  return rules;
}

bool Rules::excludes(const TableName& table) const {
  return std::ranges::any_of(excluded, [&](const auto& pattern) { return pattern.matches(table); });
}

std::vector<const Rule*> Rules::matching(const TableName& table) const {
  std::vector<const Rule*> rules;
  if (excludes(table)) return rules;
  for (const bool wildcard : {false, true}) {
    for (const Rule& rule : included) {
      if (rule.source.is_wildcard() == wildcard && rule.source.matches(table)) {
        rules.push_back(&rule);
      }
    }
  }
  return rules;
}

std::optional<TableName> Rules::taken_as(const TableName& table,
                                         const std::optional<TableName>& root) const {
  if (excludes(table) || (root && excludes(*root))) return std::nullopt;
  if (root && selects(*root)) return root;
  if (selects(table)) return table;
  return std::nullopt;
}

const Rule* Rules::for_schema(const std::string& schema) const {
  for (const bool wildcard : {true, false}) {
    for (const Rule& rule : included) {
      if (rule.source.table.is_wildcard() == wildcard && rule.source.schema.matches(schema))
        return &rule;
    }
  }
  return nullptr;
}

TableName Rules::in_target_schema(const TableName& name) const {
  const Rule* const rule = for_schema(name.schema);
  if (rule == nullptr || name.schema.empty()) return name;
  return {rule->new_target_for(name).schema, name.name};
}

bool Rules::selects_sequence(const TableName& sequence) const {
  return !excludes(sequence) &&
         std::ranges::any_of(sequences, [&](const auto& each) { return each.matches(sequence); });
}

bool Rules::selects_truncate(const TableName& table) const {
  const std::vector<const Rule*> rules = matching(table);
  return !rules.empty() && rules.front()->takes_truncates();
}

}  // namespace trailspan::mapping
