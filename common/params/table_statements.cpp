#include "common/params/table_statements.h"

#include <algorithm>
#include <array>

namespace trailspan::params {
namespace {

mapping::Rule begin_rule(Cursor& in, const Settings& settings) {
  mapping::Rule rule = settings.switches;
  rule.place = in.place(in.previous());
  in.span_lines(true);
  rule.source = in.table_pattern();
  return rule;
}

void end_rule(Cursor& in, Settings& settings, mapping::Rule rule) {
  in.refuse({"COLMAP", "COLS", "COLSEXCEPT", "COMPARECOLS", "EVENTACTIONS", "EXCEPTIONSONLY",
             "EXITPARAM", "FETCHCOLS", "FILTER", "GETBEFORECOLS", "HANDLECOLLISIONS",
             "INSERTALLRECORDS", "MAPEXCEPTION", "REPERROR", "RESOLVECONFLICT", "SQLEXEC", "TARGET",
             "TOKENS", "WHERE"});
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

void read_table(Cursor& in, Settings& settings) {
  mapping::Rule rule = begin_rule(in, settings);
  in.options({{"KEYCOLS", [&] { rule.key_columns = read_column_list(in); }}});
  end_rule(in, settings, std::move(rule));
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

template <bool mapping::Rule::* kSwitch, bool kValue>
void set(Cursor& /*in*/, Settings& settings) {
  settings.switches.*kSwitch = kValue;
}

template <bool mapping::OldValues::* kSwitch, bool kValue>
void set_old_values(Cursor& /*in*/, Settings& settings) {
  settings.switches.old_values.*kSwitch = kValue;
}

using mapping::OldValues;
using mapping::Rule;

constexpr auto kParameters = std::to_array<Parameter>({
    {"TABLE", kWriters, read_table, "schema.table [, KEYCOLS (column, ...)];",
     "Tables for the trail that is named above. KEYCOLS says what identifies a row."},
    {"TABLEEXCLUDE", kWriters, read_exclude, "schema.table",
     "Tables to leave out, wherever it stands in the file."},
    {"MAP", Role::replicat, read_map,
     "schema.table, TARGET schema.table [, KEYCOLS (column, ...)];",
     "Where a table's rows go. A * in the target stands for the source's name."},
    {"MAPEXCLUDE", Role::replicat, read_exclude, "schema.table", "Tables to leave out."},
    {"GETTRUNCATES", kGroups, set<&Rule::truncates, true>, "",
     "Whether the statements after it take truncates. They do by default."},
    {"IGNORETRUNCATES", kGroups, set<&Rule::truncates, false>},
    {"HANDLECOLLISIONS", Role::replicat, set<&Rule::handles_collisions, true>, "",
     "Whether the MAPs after it put up with rows that are already there or gone. They do not by "
     "default. Each is also an option of MAP."},
    {"NOHANDLECOLLISIONS", Role::replicat, set<&Rule::handles_collisions, false>},
    {"GETUPDATEBEFORES", kWriters, set_old_values<&OldValues::update_befores, true>, "",
     "Any of these has the source log whole old rows for the TABLE statements after it, as UNDO "
     "needs. A pump passes on whatever its input holds."},
    {"LOGALLSUPCOLS", kWriters, set_old_values<&OldValues::all_columns, true>},
    {"NOCOMPRESSUPDATES", kWriters, set_old_values<&OldValues::whole_updates, true>},
    {"NOCOMPRESSDELETES", kWriters, set_old_values<&OldValues::whole_deletes, true>},
    {"IGNOREUPDATEBEFORES", kWriters, set_old_values<&OldValues::update_befores, false>, "",
     "Each ends its opposite. Old values that the source logs anyway stay in the trail."},
    {"NOLOGALLSUPCOLS", kWriters, set_old_values<&OldValues::all_columns, false>},
    {"COMPRESSUPDATES", kWriters, set_old_values<&OldValues::whole_updates, false>},
    {"COMPRESSDELETES", kWriters, set_old_values<&OldValues::whole_deletes, false>},
});

}  // namespace

std::span<const Parameter> table_parameters() { return kParameters; }

}  // namespace trailspan::params
