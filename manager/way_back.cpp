#include "manager/way_back.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/home/credentials.h"
#include "common/home/home.h"
#include "common/params/parser.h"
#include "engines/registry.h"

namespace trailspan::manager {
namespace {

const Status kRetired{.phase = Phase::retired};

// It fits into the 8 characters that a name may have.
GroupName reverse_name(const GroupName& name) { return GroupName{name.text().substr(0, 6) + "_B"}; }

// Whether it holds the copies of one whole schema of the source, and nothing else.
bool is_mirror(const Half& applying, const Captured& captured, const TablePairs& tables,
               const std::string& schema) {
  auto others =
      engine_for(applying.database).open_setup(applying.database)->logging({{schema, true}, {"*"}});
  std::set<std::string> origins;
  for (const auto& [original, copy] : tables) {
    if (copy.schema != schema) continue;
    if (copy.name != original.name || others.erase(copy) == 0) return false;
    origins.insert(original.schema);
  }
  return others.empty() && origins.size() == 1 && captured.whole_schemas.contains(*origins.begin());
}

std::string spell(const TableName& name, bool is_whole_schema) {
  mapping::TablePattern pattern = mapping::TablePattern::exactly(name);
  if (is_whole_schema) pattern.table = {"*"};
  return pattern.spelling();
}

void write_if_missing(const GroupName& group, const char* type, const char* keyword,
                      const DatabaseAddress& database, const std::string& statements) {
  const Path file = home::parameter_file(group.text());
  if (exists(file)) return;
  const params::Alias alias{to_lower(group.text())};
  if (!database.password.empty()) home::Credentials{}.save({alias, "", database.password});
  write_whole(file, fmt::format("{} {}\n{} {}\n{}", type, group.text(), keyword,
                                home::spell_login(database, alias), statements));
}

Error name_is_taken(const Half& half, const std::string& name) {
  return half.refusal(
      fmt::format("the way back needs {}, which is in use for something else", name),
      "Delete it, or give it another name.");
}

}  // namespace

CaptureStyle CaptureStyle::of(const params::Settings& extract) {
  return {
      std::ranges::any_of(extract.tables.included,
                          [](const mapping::Rule& rule) { return rule.old_values.are_wanted(); }),
      std::ranges::any_of(
          extract.outputs,
          [](const params::Output& output) { return output.encrypts.value_or(false); }),
      !extract.tables.ddl.empty()};
}

// A wildcard takes in later tables, so it is used wherever it would not also take in ones that are
// the target's own.
WayBack plan_way_back(const Command& command, const Half& applying, const Captured& captured,
                      const TablePairs& tables) {
  WayBack way{
      .trail = trail::Name{command.catalog.find(applying.end()).value().input.text() + "_b"},
      .has_ddl = applying.end_settings().trusts_ddl};
  std::map<std::string, bool> mirrors;
  for (const auto& [original, copy] : tables) {
    const bool is_first = !mirrors.contains(copy.schema);
    if (is_first) mirrors[copy.schema] = is_mirror(applying, captured, tables, copy.schema);
    if (is_first || !mirrors[copy.schema]) way.names.insert({copy, original, mirrors[copy.schema]});
  }
  return way;
}

std::optional<GroupName> find_reverse(const Command& command, const Half& half,
                                      const GroupName& other) {
  const GroupKind kind = half.captures() ? GroupKind::replicat : GroupKind::extract;
  for (const Group& each : command.catalog.groups()) {
    const bool is_named_so = each.name == reverse_name(other) || reverse_name(each.name) == other;
    if (is_named_so && each.kind == kind && each.name != other &&
        home::locate_database(home::load_parameters(each.name.text(), params::role_of(kind)).login)
                .url == half.database.url)
      return each.name;
  }
  return std::nullopt;
}

GroupName add_reverse_replicat(const Command& command, const Half& capturing, const WayBack& way) {
  GroupName name = reverse_name(capturing.subject);
  if (const auto other = command.catalog.find(name)) throw name_is_taken(capturing, other->title());
  if (!way.trail.list(disk()).empty()) throw name_is_taken(capturing, way.trail.text());
  const mapping::Rules& rules = capturing.end_settings().tables;
  std::string statements =
      way.has_ddl && !rules.ddl.empty() ? "DDL\nADVANCESEQUENCES\n" : "ADVANCESEQUENCES\n";
  // Another home may have sent these, and must get to write only the tables that it is sent.
  for (const auto& [copy, original, is_whole] : way.names) {
    const auto covers = [&, whole = is_whole](const mapping::Rule* rule) {
      return !whole || rule->source.table.spelling() == "*";
    };
    if (std::ranges::none_of(rules.matching(original), covers))
      throw capturing.refusal(fmt::format("{} is not captured", spell(original, is_whole)),
                              "Try again.");
    statements +=
        fmt::format("MAP {}, TARGET {};\n", spell(copy, is_whole), spell(original, is_whole));
  }
  write_if_missing(name, "REPLICAT", "TARGETDB", capturing.database, statements);
  command.catalog.add({.name = name,
                       .kind = GroupKind::replicat,
                       .id = random_number(),
                       .input = way.trail,
                       .status = kRetired});
  if (!find_reverse(command, capturing, capturing.subject)) {
    command.catalog.remove(name);
    throw name_is_taken(capturing, home::parameter_file(name.text()).string());
  }
  return name;
}

GroupName add_reverse_extract(const Command& command, const Half& applying, const WayBack& way,
                              const GroupName& extract, const CaptureStyle& style,
                              const std::optional<params::RemoteHost>& host) {
  GroupName name = reverse_name(extract);
  if (const auto other = command.catalog.find(name)) throw name_is_taken(applying, other->title());
  std::string statements = fmt::format(
      "{}{}{}{}TRAIL {}, MEGABYTES 100\n", style.has_ddl ? "DDL\n" : "",
      style.logs_rows ? "LOGALLSUPCOLS\n" : "", style.encrypts ? "ENCRYPTTRAIL\n" : "",
      host ? fmt::format("RMTHOST {}, MGRPORT {}\nRMT", quote_text(host->host), host->port) : "EXT",
      quote_text(way.trail.text()));
  for (const NameBack& each : way.names)
    statements += fmt::format("TABLE {};\n", spell(each.copy, each.is_whole_schema));
  write_if_missing(name, "EXTRACT", "SOURCEDB", applying.database, statements);
  command.catalog.add(
      {.name = name, .kind = GroupKind::extract, .id = random_number(), .status = kRetired});
  if (!find_reverse(command, applying, extract)) {
    command.catalog.remove(name);
    throw name_is_taken(applying, home::parameter_file(name.text()).string());
  }
  command.catalog.link({name, {way.trail, host.has_value()}});
  return name;
}

}  // namespace trailspan::manager
