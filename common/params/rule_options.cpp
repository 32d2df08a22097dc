#include "common/params/rule_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/params/conflict_clauses.h"
#include "common/params/error_clause.h"
#include "common/params/expression_clauses.h"
#include "common/params/parameters.h"

namespace trailspan::params {
namespace {

using mapping::Rule;

// A statement that is being read.
struct Draft {
  Cursor& in;
  Settings& settings;
  Role role;
  Rule rule{};
  bool is_for_exceptions = false;
};

void read_options(Draft& draft);

void refuse_repetition(const Draft& draft, bool was_given, std::string_view what) {
  if (!was_given) return;
  throw draft.in.error({.failed = fmt::format("a statement has only one {}", what),
                        .remedy = "Keep one, or write another statement."});
}

void target(Draft& draft) {
  refuse_repetition(draft, draft.rule.has_target(), "TARGET");
  const mapping::TablePattern& target = draft.rule.target = draft.in.table_pattern();
  for (const mapping::NamePattern* part : {&target.schema, &target.table}) {
    if (part->is_wildcard() &&
        (std::ranges::count(part->text, '*') != 1 || std::ranges::count(part->text, '?') != 0)) {
      throw draft.in.error({.failed = "this TARGET does not say which table is meant",
                            .remedy = "Use one * in a name; it stands for the source's name."});
    }
  }
}

void key_columns(Draft& draft) { draft.rule.key_columns = read_column_list(draft.in); }
void filter(Draft& draft) { draft.rule.filters.push_back(read_filter(draft.in)); }
void error_rule(Draft& draft) { read_error_rule(draft.in, draft.settings, draft.rule.errors); }
void exceptions_only(Draft& draft) { draft.is_for_exceptions = true; }

void resolve_conflict(Draft& draft) { read_resolution(draft.in, draft.rule.conflicts); }

void compare_columns(Draft& draft) {
  refuse_repetition(draft, draft.rule.conflicts.compared.has_value(), "COMPARECOLS");
  draft.rule.conflicts.compared = read_compared_columns(draft.in);
}

// A source logs either the old key or the whole old row.
void before_columns(Draft& draft) {
  read_compared_columns(draft.in);
  draft.rule.old_values.update_befores = true;
}

template <bool kAreKept>
void column_choice(Draft& draft) {
  refuse_repetition(draft, draft.rule.column_choice.has_value(), "COLS or COLSEXCEPT");
  draft.rule.column_choice = {read_column_list(draft.in), kAreKept};
}

void column_map(Draft& draft) {
  refuse_repetition(draft, draft.rule.column_map.has_value(), "COLMAP");
  draft.rule.column_map = read_column_map(draft.in);
}

void tokens(Draft& draft) {
  refuse_repetition(draft, !draft.rule.tokens.empty(), "TOKENS");
  draft.rule.tokens = read_tokens(draft.in);
}

template <bool Rule::* kSwitch, bool kValue>
void set(Draft& draft) {
  draft.rule.*kSwitch = kValue;
}

void map_exception(Draft& draft) {
  refuse_repetition(draft, draft.rule.exception || draft.is_for_exceptions, "table for exceptions");
  Draft inner{draft.in, draft.settings, draft.role,
              Rule{.source = draft.rule.source,
                   .place = draft.in.place(draft.in.previous()),
                   .group = draft.rule.group},
              true};
  draft.in.expect("(");
  read_options(inner);
  draft.in.expect(")");
  draft.rule.exception = std::make_shared<const Rule>(std::move(inner.rule));
}

struct RuleOption {
  std::string_view name;
  Role used_by;
  void (*read)(Draft&);
};

constexpr auto kOptions = std::to_array<RuleOption>({
    {"TARGET", kGroups, target},
    {"KEYCOLS", kGroups, key_columns},
    {"COLMAP", kGroups, column_map},
    {"FILTER", kGroups, filter},
    {"WHERE", kGroups, filter},
    {"COLS", kWriters, column_choice<true>},
    {"COLSEXCEPT", kWriters, column_choice<false>},
    {"TOKENS", kWriters, tokens},
    {"HANDLECOLLISIONS", Role::replicat, set<&Rule::handles_collisions, true>},
    {"NOHANDLECOLLISIONS", Role::replicat, set<&Rule::handles_collisions, false>},
    {"INSERTALLRECORDS", Role::replicat, set<&Rule::inserts_all_records, true>},
    {"NOINSERTALLRECORDS", Role::replicat, set<&Rule::inserts_all_records, false>},
    {"GETBEFORECOLS", kWriters, before_columns},
    {"COMPARECOLS", Role::replicat, compare_columns},
    {"RESOLVECONFLICT", Role::replicat, resolve_conflict},
    {"REPERROR", Role::replicat, error_rule},
    {"MAPEXCEPTION", Role::replicat, map_exception},
    {"EXCEPTIONSONLY", Role::replicat, exceptions_only},
});

void read_options(Draft& draft) {
  Cursor& in = draft.in;
  const auto accept = [&](const RuleOption& each) {
    return includes(each.used_by, draft.role) && in.accept(each.name);
  };
  for (const RuleOption* next = nullptr;
       (next = std::ranges::find_if(kOptions, accept)) != kOptions.end();)
    next->read(draft);

  const bool is_map = draft.role == Role::replicat;
  if (std::ranges::count(kOptions, to_upper(in.peek().text), &RuleOption::name) > 0) {
    const std::string name = to_upper(in.take().text);
    throw in.error(
        {.failed = fmt::format("{} is not an option of {}", name, is_map ? "MAP" : "TABLE"),
         .remedy = is_map ? "Move it to the TABLE of the extract or of a pump."
                          : "Move it to the replicat's MAP."});
  }
  in.refuse({"EVENTACTIONS", "EXITPARAM", "FETCHCOLS", "SQLEXEC"});
  if (is_map && !draft.rule.has_target()) throw in.unexpected("TARGET");
}

Draft read_statement(Cursor& in, Settings& settings, Role role) {
  Draft draft{in, settings, role, settings.switches};
  draft.rule.place = in.place(in.previous());
  if (settings.group) draft.rule.group = settings.group->text();
  in.span_lines(true);
  draft.rule.source = in.table_pattern();
  read_options(draft);
  if (!in.accept(";")) throw in.unexpected("a semicolon");
  in.span_lines(false);
  return draft;
}

void check_conflict_rules(const Rule& rule, Settings& settings) {
  if (!rule.conflicts.are_given()) return;
  if (rule.handles_collisions || rule.inserts_missing_updates ||
      rule.applied_as(Operation::update) != Operation::update ||
      rule.applied_as(Operation::remove) != Operation::remove) {
    throw rule.error(
        {.failed = "this MAP has conflict rules, and another way of changing what is applied",
         .remedy =
             "End HANDLECOLLISIONS, and the INSERT... and UPDATEDELETES switches, before it."});
  }
  if (rule.conflicts.resolutions.empty()) return;
  settings.notices.push_back(fmt::format(
      "{}: RESOLVECONFLICT keeps no trace of a deleted row, so two sites may come to "
      "differ if a delete races another change. trailspan replicate --two-way covers that.",
      rule.place));
}

}  // namespace

void read_table(Cursor& in, Settings& settings) {
  settings.tables.included.push_back(read_statement(in, settings, Role::extract).rule);
}

void read_map(Cursor& in, Settings& settings) {
  Draft draft = read_statement(in, settings, Role::replicat);
  Rule& rule = draft.rule;
  if (rule.inserts_deletes && rule.updates_deletes) {
    throw rule.error({.failed = "both INSERTDELETES and UPDATEDELETES hold for this MAP",
                      .remedy = "End one with NOINSERTDELETES or NOUPDATEDELETES."});
  }
  check_conflict_rules(rule, settings);
  std::vector<Rule>& rules = settings.tables.included;
  if (!draft.is_for_exceptions) {
    rules.push_back(std::move(rule));
    return;
  }
  if (rules.empty() || rules.back().source.spelling() != rule.source.spelling() ||
      rules.back().exception || rule.exception) {
    throw rule.error({.failed = "this MAP has no other whose exceptions it could take",
                      .remedy = "Put it right after a MAP of the same source that has no table for "
                                "exceptions yet."});
  }
  rules.back().exception = std::make_shared<const Rule>(std::move(rule));
}

}  // namespace trailspan::params
