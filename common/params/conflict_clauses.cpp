#include "common/params/conflict_clauses.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::params {
namespace {

using mapping::ColumnGroup;
using mapping::Conflict;
using mapping::OldColumns;
using mapping::Resolution;

template <typename Enum>
Enum read_word(Cursor& in, const auto& words, std::string_view what) {
  const auto found =
      std::ranges::find_if(words, [&](std::string_view word) { return in.accept(word); });
  if (found == words.end()) throw in.unexpected(what);
  return static_cast<Enum>(found - words.begin());
}

OldColumns read_old_columns(Cursor& in) {
  using enum OldColumns::Choice;
  if (in.accept("ALL")) return {unlisted};
  if (in.accept("ALLEXCLUDING")) return {unlisted, read_column_list(in)};
  if (in.accept("KEYANDMOD")) return {modified};
  if (in.accept("KEYINCLUDING")) return {listed, read_column_list(in)};
  in.expect("KEY");
  return {listed};
}

bool suits(Conflict conflict, Resolution resolution) {
  if (conflict == Conflict::update_row_exists) return true;
  if (conflict == Conflict::insert_row_exists) return resolution != Resolution::use_delta;
  return resolution <= Resolution::discard &&
         (conflict != Conflict::delete_row_missing || resolution != Resolution::overwrite);
}

ColumnGroup read_group(Cursor& in, Conflict conflict) {
  const bool is_default = in.accept("DEFAULT");
  if (!is_default) in.text("DEFAULT, or a name for some columns");
  ColumnGroup group{read_word<Resolution>(in, mapping::kResolutionNames, "a resolution")};
  if (!suits(conflict, group.resolution)) {
    throw in.error(
        {.failed = fmt::format("{} cannot resolve {}", in.previous().text,
                               mapping::kConflictNames.at(static_cast<std::size_t>(conflict))),
         .remedy = "Use IGNORE or DISCARD, or OVERWRITE if there is a row to write."});
  }
  if (group.resolution >= Resolution::use_max && group.resolution != Resolution::use_delta) {
    in.expect("(");
    group.judge = in.name_pattern("a column's name");
    in.expect(")");
  }
  if (!is_default) in.expect("COLS");
  if (!is_default || in.accept("COLS")) group.columns = read_column_list(in);
  in.expect(")");
  return group;
}

}  // namespace

std::vector<mapping::NamePattern> read_column_list(Cursor& in) {
  in.expect("(");
  std::vector<mapping::NamePattern> columns;
  do {
    columns.push_back(in.name_pattern("a column's name"));
  } while (!in.accept(")"));
  return columns;
}

mapping::ComparedColumns read_compared_columns(Cursor& in) {
  mapping::ComparedColumns compared{{OldColumns::Choice::listed}, {OldColumns::Choice::listed}};
  in.expect("(");
  do {
    in.expect("ON");
    const bool is_update = in.accept("UPDATE");
    if (!is_update) in.expect("DELETE");
    (is_update ? compared.on_update : compared.on_delete) = read_old_columns(in);
  } while (!in.accept(")"));
  return compared;
}

void read_resolution(Cursor& in, mapping::ConflictRules& rules) {
  in.expect("(");
  const auto conflict = read_word<Conflict>(in, mapping::kConflictNames, "a type of conflict");
  std::vector<ColumnGroup>& groups = rules.resolutions[conflict];
  if (!groups.empty()) {
    throw in.error({.failed = "this MAP resolves that conflict twice",
                    .remedy = "Put all of its groups of columns into one RESOLVECONFLICT."});
  }
  in.expect("(");
  do {
    groups.push_back(read_group(in, conflict));
  } while (in.accept("("));
  if (!in.accept(")")) {
    throw in.error(
        {.failed = "this RESOLVECONFLICT lacks a closing parenthesis", .remedy = "Add one here."});
  }
  const auto defaults =
      std::ranges::count_if(groups, [](const ColumnGroup& each) { return each.columns.empty(); });
  const bool has_columns =
      conflict == Conflict::insert_row_exists || conflict == Conflict::update_row_exists;
  if (defaults > 1 || (!has_columns && (groups.size() > 1 || defaults == 0))) {
    throw in.error(
        {.failed = "these groups of columns do not say what becomes of the row",
         .remedy = "Give one DEFAULT. Only INSERTROWEXISTS and UPDATEROWEXISTS take others."});
  }
}

}  // namespace trailspan::params
