#include "manager/flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/home/credentials.h"
#include "common/home/home.h"
#include "common/params/parser.h"
#include "engines/api/matching.h"
#include "engines/registry.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

// It fits into the 8 characters that a name may have.
GroupName reverse_name(const GroupName& name) { return GroupName{name.text().substr(0, 6) + "_B"}; }

Error not_a_copy(const TableName& table, std::string cause) {
  return Error{{.failed = fmt::format("{} could not be replicated back", table.text()),
                .cause = std::move(cause),
                .remedy = "Only whole tables that are copied one to one can be switched over."}};
}

// The MAPs that its rows reach.
std::vector<const mapping::Rule*> maps_of(const Flow& flow, const TableName& table) {
  std::vector<const mapping::Rule*> rules;
  for (std::size_t i = flow.groups.size(); i-- > 0;) {
    rules = flow.settings[i].tables.matching(table);
    if (rules.empty()) break;
    for (const mapping::Rule* rule : rules) {
      if (!rule->is_plain() || !rule->truncates || (i > 0 && rule->redefines()))
        throw not_a_copy(table, fmt::format("{} changes it on the way", rule->place));
    }
  }
  return rules;
}

TableName only_target(Target& target, const TableName& table,
                      const std::vector<const mapping::Rule*>& maps) {
  std::set<TableName> found;
  for (const mapping::Rule* map : maps) {
    const mapping::TablePattern wanted = map->target_for(table);
    const std::optional<TableName> name = find_table(target, wanted);
    if (!name)
      throw not_a_copy(table, fmt::format("the other side has no table {}", wanted.spelling()));
    found.insert(*name);
  }
  if (found.size() > 1) throw not_a_copy(table, "it goes to several tables");
  return *found.begin();
}

// Whether it holds the copies of one whole schema of the source, and nothing else.
bool is_mirror(const Flow& flow, const TablePairs& tables, const std::string& schema) {
  auto others = engine_for(flow.target).open_setup(flow.target)->logging({{schema, true}, {"*"}});
  std::set<std::string> origins;
  for (const auto& [original, copy] : tables) {
    if (copy.schema != schema) continue;
    if (copy.name != original.name || others.erase(copy) == 0) return false;
    origins.insert(original.schema);
  }
  const auto takes_all = [&](const mapping::Rule& rule) {
    return rule.source.table.spelling() == "*" && rule.source.schema.matches(*origins.begin());
  };
  return others.empty() && origins.size() == 1 &&
         std::ranges::any_of(flow.settings.back().tables.included, takes_all);
}

// The target's names, each with the source's. A wildcard takes in later tables, so it is used
// wherever it would not also take in ones that are the target's own.
std::map<std::string, std::string> names_back(const Flow& flow, const TablePairs& tables) {
  using mapping::TablePattern;
  std::map<std::string, bool> mirrors;
  std::map<std::string, std::string> names;
  for (const auto& [original, copy] : tables) {
    if (!mirrors.contains(copy.schema)) mirrors[copy.schema] = is_mirror(flow, tables, copy.schema);
    TablePattern from = TablePattern::exactly(copy);
    TablePattern to = TablePattern::exactly(original);
    if (mirrors[copy.schema]) from.table = to.table = {"*"};
    names[from.spelling()] = to.spelling();
  }
  return names;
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

void write_reverse_files(const Flow& flow, const TablePairs& tables, const trail::Name& trail) {
  const bool logs_rows =
      std::ranges::any_of(flow.settings.back().tables.included,
                          [](const mapping::Rule& rule) { return rule.old_values.are_wanted(); });
  const bool encrypts = std::ranges::any_of(
      flow.settings.back().outputs,
      [](const params::Output& output) { return output.encrypts.value_or(false); });
  std::string captured =
      fmt::format("{}{}EXTTRAIL {}, MEGABYTES 100\n", logs_rows ? "LOGALLSUPCOLS\n" : "",
                  encrypts ? "ENCRYPTTRAIL\n" : "", quote_text(trail.text()));
  std::string mapped = "ADVANCESEQUENCES\n";
  if (!flow.settings.back().tables.ddl.empty()) captured += "DDL\n";
  if (flow.settings.front().trusts_ddl) mapped += "DDL\n";
  for (const auto& [copy, original] : names_back(flow, tables)) {
    captured += fmt::format("TABLE {};\n", copy);
    mapped += fmt::format("MAP {}, TARGET {};\n", copy, original);
  }
  write_if_missing(reverse_name(flow.extract()), "EXTRACT", "SOURCEDB", flow.target, captured);
  write_if_missing(reverse_name(flow.replicat()), "REPLICAT", "TARGETDB", flow.source, mapped);
}

Error name_is_taken(const Flow& flow, const std::string& name) {
  return flow.refusal(
      fmt::format("the way back needs {}, which is in use for something else", name),
      "Delete it, or give it another name.");
}

void add_reverse_groups(const Command& command, const Flow& flow, const trail::Name& trail) {
  const Status retired{.phase = Phase::retired};
  if (!command.catalog.find(reverse_name(flow.extract()))) {
    if (!trail.list(disk()).empty()) throw name_is_taken(flow, trail.text());
    command.catalog.add({.name = reverse_name(flow.extract()),
                         .kind = GroupKind::extract,
                         .id = random_number(),
                         .status = retired});
  }
  command.catalog.link({reverse_name(flow.extract()), {trail}});
  command.catalog.add({.name = reverse_name(flow.replicat()),
                       .kind = GroupKind::replicat,
                       .id = random_number(),
                       .input = trail,
                       .status = retired});
}

}  // namespace

Flow::Flow(const Command& command, const GroupName& last)
    : groups{chain_of(command, command.supervisor.view(last).group)} {
  for (const GroupName& name : groups) {
    const Group group = command.catalog.find(name).value();
    if (group.is_task || (name == extract() && group.kind != GroupKind::extract)) {
      throw refusal("no extract of this home feeds it with changes",
                    "Between two homes, follow the steps in docs/switchover.md.");
    }
    settings.push_back(home::load_parameters(name.text(), params::role_of(group.kind)));
  }
  source = home::locate_database(settings.back().login);
  target = home::locate_database(settings.front().login);
}

Error Flow::refusal(std::string cause, std::string remedy) const {
  return Error{{.failed = fmt::format("cannot switch {} over", replicat().text()),
                .cause = std::move(cause),
                .remedy = std::move(remedy)}};
}

bool is_retired(const Command& command, const GroupName& name) {
  return command.catalog.find(name).value().status.phase == Phase::retired;
}

TablePairs copied_tables(const Flow& flow) {
  const auto source =
      engine_for(flow.source)
          .open_snapshot(flow.source, flow.settings.back().tables, Snapshot::Anchor::none);
  const auto target = engine_for(flow.target).open_target(flow.target);
  if (flow.settings.front().advances_sequences) target->advance_sequences();
  TablePairs pairs;
  std::set<TableName> copies;
  for (const auto& [table, rows] : source->tables()) {
    const auto maps = maps_of(flow, table.name);
    if (maps.empty()) continue;
    const TableName copy = only_target(*target, table.name, maps);
    if (!copies.insert(copy).second)
      throw not_a_copy(table.name, fmt::format("another table goes to {} too", copy.text()));
    if (const auto obstacle = target->find_obstacle(copy)) throw Error{*obstacle};
    match_columns(table, copy, target->describe(copy));
    pairs[table.name] = copy;
  }
  return pairs;
}

std::optional<GroupName> find_reverse(const Command& command, const Flow& flow) {
  for (const Group& each : command.catalog.groups()) {
    const bool is_named_so =
        each.name == reverse_name(flow.replicat()) || reverse_name(each.name) == flow.replicat();
    if (is_named_so && each.kind == GroupKind::replicat && each.name != flow.replicat() &&
        home::locate_database(home::load_parameters(each.name.text(), params::Role::replicat).login)
                .url == flow.source.url)
      return each.name;
  }
  return std::nullopt;
}

Flow make_reverse(const Command& command, const Flow& flow, const TablePairs& tables) {
  std::optional<GroupName> replicat = find_reverse(command, flow);
  if (!replicat) {
    replicat = reverse_name(flow.replicat());
    // A retired extract is what an interrupted run has left.
    const auto extract = command.catalog.find(reverse_name(flow.extract()));
    if (extract && extract->status.phase != Phase::retired)
      throw name_is_taken(flow, extract->title());
    if (const auto other = command.catalog.find(*replicat))
      throw name_is_taken(flow, other->title());
    const trail::Name trail{command.catalog.find(flow.replicat()).value().input.text() + "_b"};
    write_reverse_files(flow, tables, trail);
    add_reverse_groups(command, flow, trail);
  }
  Flow reverse{command, *replicat};
  if (reverse.source.url != flow.target.url || reverse.target.url != flow.source.url)
    throw name_is_taken(flow, home::parameter_file(reverse.extract().text()).string());
  return reverse;
}

}  // namespace trailspan::manager
