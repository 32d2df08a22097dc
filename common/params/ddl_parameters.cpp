// The parameters for schema changes and sequences.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/base/text.h"
#include "common/params/error_clause.h"
#include "common/params/parameter_parts.h"

namespace trailspan::params {
namespace {

using mapping::DdlClause;
using mapping::DdlScope;

constexpr auto kTypes = std::to_array<std::string_view>(
    {"TABLE", "INDEX", "TRIGGER", "SEQUENCE", "VIEW", "MATERIALIZED VIEW", "FUNCTION", "PROCEDURE",
     "TYPE", "DOMAIN", "SCHEMA", "EXTENSION"});

DdlAction read_action(Cursor& in) {
  if (in.accept("CREATE")) return DdlAction::create;
  if (in.accept("ALTER")) return DdlAction::alter;
  if (in.accept("DROP")) return DdlAction::drop;
  throw in.unexpected("CREATE, ALTER or DROP");
}

std::string read_type(Cursor& in) {
  std::string type = to_upper(in.text("a type of object"));
  if (std::ranges::count(kTypes, type) > 0) return type;
  const std::vector<std::string> known{kTypes.begin(), kTypes.end()};
  throw in.error({.failed = fmt::format("there is no OBJTYPE '{}'", type),
                  .remedy = fmt::format("Write one of {}.", join(known, ", "))});
}

// With no INCLUDE among them, they include `otherwise`.
std::vector<DdlClause> read_clauses(Cursor& in, DdlScope otherwise) {
  std::vector<DdlClause> clauses;
  for (bool includes = false; (includes = in.accept("INCLUDE")) || in.accept("EXCLUDE");) {
    DdlClause& clause = clauses.emplace_back(DdlClause{.includes = includes});
    const Token* const keyword = &in.previous();
    in.options({{"MAPPED", [&] { clause.scope = DdlScope::mapped; }},
                {"UNMAPPED", [&] { clause.scope = DdlScope::unmapped; }},
                {"OTHER", [&] { clause.scope = DdlScope::other; }},
                {"ALL"},
                {"OPTYPE", [&] { clause.action = read_action(in); }},
                {"OBJTYPE", [&] { clause.type = read_type(in); }},
                {"OBJNAME", [&] { clause.name = in.table_pattern(); }}});
    in.refuse({"INSTR", "INSTRWORDS", "INSTRCOMMENTS", "INSTRCOMMENTSWORDS", "EVENTACTIONS",
               "SQLEXEC", "STAYMETADATA"});
    if (&in.previous() == keyword) throw in.unexpected("MAPPED, ALL, OPTYPE, OBJTYPE or OBJNAME");
  }
  if (std::ranges::none_of(clauses, &DdlClause::includes)) clauses.push_back({.scope = otherwise});
  return clauses;
}

void ddl(Cursor& in, Settings& settings) {
  if (std::exchange(settings.trusts_ddl, true)) {
    throw in.error({.failed = "DDL is given twice",
                    .remedy = "Make them one statement, and end all but its last line with &."});
  }
  settings.tables.ddl = read_clauses(in, DdlScope::mapped);
}

std::vector<std::string> read_states(Cursor& in) {
  if (in.accept("DEFAULT")) return {};
  const auto accept = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](auto word) { return in.accept_phrase(word); });
  };
  if (in.accept("MISSING") || accept({"942", "904", "1418"}))
    return mapping::missing_object_states();
  if (in.accept("DUPLICATE") || accept({"955", "1430"})) return mapping::existing_object_states();
  if (!is_sqlstate(in.peek().text)) throw in.unexpected("an error, or its SQLSTATE");
  return {to_upper(in.take().text)};
}

void ddl_error(Cursor& in, Settings& settings) {
  mapping::DdlErrorRule rule{.ignores = in.accept("IGNOREMISSINGOBJECTS")};
  if (rule.ignores || in.accept("ABENDONMISSINGOBJECTS")) {
    rule.sqlstates = mapping::missing_object_states();
  } else {
    rule.sqlstates = read_states(in);
    rule.ignores = in.accept("IGNORE") || in.accept("DISCARD");
    if (!rule.ignores) in.expect("ABEND");
  }
  in.options(
      {{"RETRYOP", [&] { note_no_effect(in, settings, "a passing fault is always tried again"); }},
       {"MAXRETRIES", [&] { in.text("a count"); }},
       {"RETRYDELAY", [&] { in.text("a number of seconds"); }}});
  rule.clauses = read_clauses(in, DdlScope::all);
  settings.ddl_errors.push_back(std::move(rule));
}

void ddl_options(Cursor& in, Settings& /*settings*/) {
  in.options({{"REPORT"}, {"ADDTRANDATA"}});
  in.refuse({"MAPSESSIONSCHEMA", "MAPDERIVED", "NOMAPDERIVED", "MAPSCHEMAS", "GETREPLICATES",
             "IGNOREREPLICATES", "IGNOREAPPLOPS", "UPDATEMETADATA", "NOREPORT"});
}

void sequence(Cursor& in, Settings& settings) {
  settings.tables.sequences.push_back(in.table_pattern());
}

constexpr auto kParameters = std::to_array<Parameter>({
    {"DDL", kGroups, ddl,
     "[INCLUDE | EXCLUDE] [MAPPED | UNMAPPED | OTHER | ALL] [OPTYPE op] [OBJTYPE 'type'] "
     "[OBJNAME schema.name] ...",
     "Which [schema changes](ddl.md) to take. Alone it means MAPPED. Without it an extract takes "
     "none, and a replicat follows only those of tables, in SQL of its own."},
    {"DDLERROR", Role::replicat, ddl_error, "error {ABEND | IGNORE} [INCLUDE | EXCLUDE ...]",
     "What to do with a schema change that fails. The error is MISSING (942), DUPLICATE (955), a "
     "SQLSTATE or DEFAULT. By default the replicat stops."},
    {.name = "DDLOPTIONS",
     .used_by = kGroups,
     .read = ddl_options,
     .no_effect = "DDL is always reported, and a new table is always logged"},
    {"SEQUENCE", kWriters, sequence, "schema.sequence;",
     "Sequences whose values to pass on. A replicat moves those of the same names up to them."},
});

}  // namespace

std::span<const Parameter> ddl_parameters() { return kParameters; }

}  // namespace trailspan::params
