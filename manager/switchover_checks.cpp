#include "manager/switchover_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/registry.h"
#include "manager/replicat_target.h"

namespace trailspan::manager {
namespace {

// They would get nothing more.
void refuse_other_readers(const Command& command, const Flow& flow) {
  const auto is_ours = [&](const GroupName& name) {
    return std::ranges::count(flow.groups, name) > 0;
  };
  const std::vector<Group> groups = command.catalog.groups();
  for (const home::TrailLink& link : command.catalog.links()) {
    if (!is_ours(link.writer)) continue;
    std::vector<bool> readers;
    for (const Group& each : groups) {
      if (each.kind != GroupKind::extract && each.input.canonical() == link.trail.name.canonical())
        readers.push_back(is_ours(each.name));
    }
    if (readers != std::vector{true}) {
      throw flow.refusal(fmt::format("the trail {} feeds others too", link.trail.name.text()),
                         "Feed them from the target, or delete them.");
    }
  }
}

void require_mirror(const Flow& flow, const TablePairs& tables, const Flow& reverse) {
  TablePairs back;
  for (const auto& [copy, original] : copied_tables(reverse)) back[original] = copy;
  std::vector<TablePairs::value_type> lopsided;
  std::ranges::set_symmetric_difference(tables, back, std::back_inserter(lopsided));
  if (lopsided.empty()) return;
  throw flow.refusal(
      fmt::format("{} is replicated only one way", lopsided.front().first.text()),
      fmt::format("Name the same tables for {} and {} as for {} and {}.", flow.extract().text(),
                  flow.replicat().text(), reverse.extract().text(), reverse.replicat().text()));
}

}  // namespace

Flow check_both_ways(const Command& command, const Flow& flow, const TablePairs& tables) {
  if (tables.empty()) throw flow.refusal("it copies no table", "Check its MAP statements.");
  refuse_other_readers(command, flow);
  require_complete_target(command, flow, tables);
  Flow reverse = make_reverse(command, flow, tables);
  if (!is_retired(command, reverse.extract())) {
    throw flow.refusal(fmt::format("{} runs the other way already", reverse.extract().text()),
                       "Both sides are live, so there is nothing to switch.");
  }
  require_mirror(flow, tables, reverse);
  const auto obstacles = engine_for(flow.target)
                             .open_setup(flow.target)
                             ->find_obstacles(reverse.settings.back().tables);
  for (const Error& obstacle : obstacles) command.report_failure(obstacle);
  if (!obstacles.empty()) throw flow.refusal("its target cannot be captured", "Mend the above.");
  return reverse;
}

void require_complete_target(const Command& command, const Flow& flow, const TablePairs& tables) {
  const auto [owner, target] = ReplicatTarget{command.catalog.find(flow.replicat()).value()};
  if (!target->discards(owner, 0).empty()) {
    throw flow.refusal("the target lacks changes that were discarded",
                       "Run REAPPLY, or give them up with DELETE DISCARDS.");
  }
  const Engine& engine = engine_for(flow.target);
  const bool keeps_names =
      &engine == &engine_for(flow.source) &&
      std::ranges::all_of(tables, [](const auto& pair) { return pair.first == pair.second; });
  if (engine.copy_sequences != nullptr && !keeps_names &&
      !flow.settings.front().advances_sequences) {
    throw flow.refusal(
        "the target's sequences may be behind its rows",
        "Give the replicat ADVANCESEQUENCES, restart it, and LOAD the tables that have any.");
  }
}

}  // namespace trailspan::manager
