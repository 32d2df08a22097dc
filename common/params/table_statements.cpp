#include "common/params/table_statements.h"

#include <algorithm>

namespace trailspan::params {
namespace {

mapping::Rule begin_rule(Cursor& in, const Settings& settings) {
  mapping::Rule rule{.truncates = settings.truncates,
                     .handles_collisions = settings.handles_collisions,
                     .place = in.place(in.previous())};
  in.span_lines(true);
  rule.source = in.table_pattern();
  return rule;
}

void end_rule(Cursor& in, Settings& settings, mapping::Rule rule) {
  in.refuse({"COLMAP",       "COLS",           "COLSEXCEPT",       "COMPARECOLS",
             "EVENTACTIONS", "EXCEPTIONSONLY", "EXITPARAM",        "FETCHCOLS",
             "FILTER",       "GETBEFORECOLS",  "HANDLECOLLISIONS", "INSERTALLRECORDS",
             "KEYCOLS",      "MAPEXCEPTION",   "REPERROR",         "RESOLVECONFLICT",
             "SQLEXEC",      "TARGET",         "TOKENS",           "WHERE"});
  if (!in.accept(";")) throw in.unexpected("a semicolon");
  in.span_lines(false);
  settings.tables.included.push_back(std::move(rule));
}

mapping::TablePattern read_target(Cursor& in) {
  mapping::TablePattern target = in.table_pattern();
  for (const mapping::NamePattern* part : {&target.schema, &target.table}) {
    if (part->is_wildcard() &&
        (std::ranges::count(part->text, '*') != 1 || std::ranges::count(part->text, '?') != 0)) {
      throw in.error({.failed = "this TARGET does not say which table is meant",
                      .remedy = "Use one * in a name; it stands for the source's name."});
    }
  }
  return target;
}

std::vector<mapping::NamePattern> read_column_list(Cursor& in) {
  in.expect("(");
  std::vector<mapping::NamePattern> columns;
  do {
    columns.push_back(in.name_pattern("a column's name"));
  } while (!in.accept(")"));
  return columns;
}

}  // namespace

void read_table(Cursor& in, Settings& settings) {
  end_rule(in, settings, begin_rule(in, settings));
}

void read_map(Cursor& in, Settings& settings) {
  mapping::Rule rule = begin_rule(in, settings);
  in.options({{"TARGET", [&] { rule.target = read_target(in); }},
              {"KEYCOLS", [&] { rule.key_columns = read_column_list(in); }},
              {"HANDLECOLLISIONS", [&] { rule.handles_collisions = true; }},
              {"NOHANDLECOLLISIONS", [&] { rule.handles_collisions = false; }}});
  if (rule.target.table.text.empty()) throw in.unexpected("TARGET");
  end_rule(in, settings, std::move(rule));
}

void read_exclude(Cursor& in, Settings& settings) {
  settings.tables.excluded.push_back(in.table_pattern());
}

}  // namespace trailspan::params
