#include "manager/flow.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "common/home/home.h"
#include "common/params/parser.h"
#include "common/trail/head.h"
#include "engines/api/matching.h"
#include "engines/registry.h"
#include "manager/command_table.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

constexpr Duration kStopTimeout = 30s;

Error not_a_copy(const TableName& table, std::string cause) {
  return Error{{.failed = fmt::format("{} could not be replicated back", table.text()),
                .cause = std::move(cause),
                .remedy = "Only whole tables that are copied one to one can be switched over."}};
}

// The statements that take it in the half's last group.
std::vector<const mapping::Rule*> last_rules(const Half& half, const TableName& table) {
  std::vector<const mapping::Rule*> rules;
  for (std::size_t i = half.groups.size(); i-- > 0;) {
    rules = half.settings[i].tables.matching(table);
    if (rules.empty()) break;
    const bool is_map = i == 0 && !half.captures();
    for (const mapping::Rule* rule : rules) {
      if (!rule->is_plain() || !rule->truncates || (!is_map && rule->redefines()))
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

bool is_extract(const Command& command, const GroupName& name) {
  return command.catalog.find(name).value().kind == GroupKind::extract;
}

}  // namespace

Half::Half(const Command& command, std::vector<GroupName> names, GroupName switched)
    : groups{std::move(names)},
      subject{std::move(switched)},
      captures_{is_extract(command, groups.back())} {
  for (const GroupName& name : groups) {
    const Group group = command.catalog.find(name).value();
    if (group.is_task)
      throw refusal(fmt::format("{} is a task", group.title()),
                    "Name a replicat that applies changes.");
    settings.push_back(home::load_parameters(name.text(), params::role_of(group.kind)));
  }
  database = home::locate_database(end_settings().login);
}

Error Half::refusal(std::string cause, std::string remedy) const {
  return cannot_switch(subject, std::move(cause), std::move(remedy));
}

Error cannot_switch(const GroupName& replicat, std::string cause, std::string remedy) {
  return Error{{.failed = fmt::format("cannot switch {} over", replicat.text()),
                .cause = std::move(cause),
                .remedy = std::move(remedy)}};
}

Half applying_half(const Command& command, const GroupName& replicat, const GroupName& subject) {
  std::vector<GroupName> chain = chain_of(command, command.supervisor.view(replicat).group);
  if (is_extract(command, chain.back())) chain = {replicat};
  return {command, std::move(chain), subject};
}

std::optional<trail::TrailId> input_of(const Command& command, const Half& applying) {
  const auto head =
      trail::read_head(disk(), command.catalog.find(applying.groups.back()).value().input);
  if (!head) return std::nullopt;
  return head->end.trail;
}

std::optional<Half> capturing_half(const Command& command, trail::TrailId trail,
                                   const GroupName& subject) {
  for (const GroupView& view : command.fresh_views({})) {
    const auto is_meant = [&](const WrittenTrail& each) { return each.end.trail == trail; };
    if (std::ranges::none_of(view.group.status.checkpoint.written, is_meant)) continue;
    std::vector<GroupName> chain = chain_of(command, view.group);
    if (is_extract(command, chain.back())) return Half{command, std::move(chain), subject};
  }
  return std::nullopt;
}

Captured list_tables(const Half& capturing) {
  const mapping::Rules& rules = capturing.end_settings().tables;
  const auto source = engine_for(capturing.database)
                          .open_snapshot(capturing.database, rules, Snapshot::Anchor::none);
  Captured captured;
  for (const auto& [table, rows] : source->tables()) {
    if (last_rules(capturing, table.name).empty()) continue;
    captured.tables.push_back(table);
    const auto takes_all = [](const mapping::Rule* rule) {
      return rule->source.table.spelling() == "*";
    };
    if (std::ranges::any_of(rules.matching(table.name), takes_all))
      captured.whole_schemas.insert(table.name.schema);
  }
  return captured;
}

TablePairs match_tables(const Half& applying, const std::vector<Table>& tables) {
  const auto target = engine_for(applying.database).open_target(applying.database);
  if (applying.end_settings().advances_sequences) target->advance_sequences();
  TablePairs pairs;
  std::set<TableName> copies;
  for (const Table& table : tables) {
    const auto maps = last_rules(applying, table.name);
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

void refuse_other_readers(const Command& command, const Half& half) {
  const std::vector<Group> groups = command.catalog.groups();
  const std::vector<home::TrailLink> links = command.catalog.links();
  for (const GroupName& name : half.groups) {
    const Group group = command.catalog.find(name).value();
    const auto shares_input = [&](const Group& each) {
      return each.kind != GroupKind::extract && each.input.canonical() == group.input.canonical();
    };
    if (group.kind != GroupKind::extract && std::ranges::count_if(groups, shares_input) > 1) {
      throw half.refusal(fmt::format("the trail {} feeds others too", group.input.text()),
                         "Feed them from the target, or delete them.");
    }
    if (std::ranges::count(links, name, &home::TrailLink::writer) > 1) {
      throw half.refusal(fmt::format("{} feeds others too", group.title()),
                         "Feed them from the target, or delete them.");
    }
  }
}

void run_command(const Command& outer, const std::string& text) {
  params::Cursor in{text};
  const CommandEntry& entry = find_command(in);
  Command command{in, outer.login, outer.catalog, outer.supervisor, outer.daemon, outer.client};
  entry.run(command);
}

bool is_retired(const Command& command, const GroupName& name) {
  return command.catalog.find(name).value().status.phase == Phase::retired;
}

void retire(const Command& command, const GroupName& name) {
  const auto process = command.supervisor.stop(name);
  if (process && !process->wait_for_end(kStopTimeout))
    throw not_running(command.supervisor.view(name));
  Status status = command.supervisor.view(name).group.status;
  status.phase = Phase::retired;
  status.note = "Retired by SWITCHOVER.";
  command.catalog.save_status(name, status);
}

void recall(const Command& command, const GroupName& name) {
  Status status = command.catalog.find(name).value().status;
  if (status.phase != Phase::retired) return;
  status.phase = Phase::stopped;
  status.note.clear();
  command.catalog.save_status(name, status);
}

void start(const Command& command, const Half& half) {
  for (const GroupName& name : std::views::reverse(half.groups)) {
    recall(command, name);
    if (!command.supervisor.view(name).process_id) run_command(command, "START " + name.text());
  }
}

}  // namespace trailspan::manager
