#include "common/mapping/rules.h"

#include <algorithm>

namespace trailspan::mapping {
namespace {

NamePattern substitute(NamePattern pattern, const std::string& name) {
  if (const auto star = pattern.text.find('*'); !pattern.quoted && star != std::string::npos) {
    pattern.text.replace(star, 1, name);
  }
  return pattern;
}

}  // namespace

TablePattern Rule::target_for(const TableName& table) const {
  return {substitute(target.schema, table.schema), substitute(target.table, table.name)};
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

bool Rules::selects_truncate(const TableName& table) const {
  const std::vector<const Rule*> rules = matching(table);
  return !rules.empty() && rules.front()->truncates;
}

}  // namespace trailspan::mapping
