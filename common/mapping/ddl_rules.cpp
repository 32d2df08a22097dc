#include "common/mapping/ddl_rules.h"

#include <algorithm>

namespace trailspan::mapping {

bool DdlClause::matches(const DdlSubject& subject) const {
  const auto is_named = [&](const TableName& each) { return !name || name->matches(each); };
  return (scope == DdlScope::all || scope == subject.scope) &&
         action.value_or(subject.action) == subject.action &&
         (type.empty() || type == subject.type) && std::ranges::any_of(subject.names, is_named);
}

bool includes(std::span<const DdlClause> clauses, const DdlSubject& subject) {
  const auto any = [&](bool including) {
    return std::ranges::any_of(clauses, [&](const DdlClause& each) {
      return each.includes == including && each.matches(subject);
    });
  };
  return any(true) && !any(false);
}

// A table, a column, a function, a schema, or anything else.
std::vector<std::string> missing_object_states() {
  return {"42P01", "42703", "42883", "3F000", "42704"};
}

std::vector<std::string> existing_object_states() {
  return {"42P07", "42701", "42723", "42P06", "42710"};
}

bool ignores(std::span<const DdlErrorRule> rules, const std::string& sqlstate,
             const DdlSubject& subject) {
  for (const bool by_default : {false, true}) {
    for (const DdlErrorRule& rule : rules) {
      if ((by_default ? rule.sqlstates.empty()
                      : std::ranges::count(rule.sqlstates, sqlstate) > 0) &&
          includes(rule.clauses, subject))
        return rule.ignores;
    }
  }
  return false;
}

}  // namespace trailspan::mapping
