#include "manager/switchover_checks.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/registry.h"
#include "manager/replicat_target.h"

namespace trailspan::manager {

void check_way_back(const Command& command, LiveSide& live, const TablePairs& tables,
                    const Half& applying, const Half& reverse) {
  if (!is_retired(command, reverse.end())) {
    throw applying.refusal(fmt::format("{} runs the other way already", reverse.end().text()),
                           "Both sides are live, so there is nothing to switch.");
  }
  TablePairs back;
  for (const auto& [copy, original] : live.match_back(list_tables(reverse).tables))
    back[original] = copy;
  std::vector<TablePairs::value_type> lopsided;
  std::ranges::set_symmetric_difference(tables, back, std::back_inserter(lopsided));
  if (!lopsided.empty()) {
    const LiveFacts source = live.describe();
    throw applying.refusal(
        fmt::format("{} is replicated only one way", lopsided.front().first.text()),
        fmt::format("Name the same tables for {} and {} as for {} and {}.", source.extract.text(),
                    applying.end().text(), reverse.end().text(), source.reverse.value().text()));
  }
  const auto obstacles = engine_for(reverse.database)
                             .open_setup(reverse.database)
                             ->find_obstacles(reverse.end_settings().tables);
  for (const Error& obstacle : obstacles) command.report_failure(obstacle);
  if (!obstacles.empty())
    throw applying.refusal("its target cannot be captured", "Mend the above.");
}

void require_complete_target(const Command& command, const Half& applying, const LiveFacts& source,
                             const TablePairs& tables) {
  const auto [owner, target] = ReplicatTarget{command.catalog.find(applying.end()).value()};
  if (!target->discards(owner, 0).empty()) {
    throw applying.refusal("the target lacks changes that were discarded",
                           "Run REAPPLY, or give them up with DELETE DISCARDS.");
  }
  const Engine& engine = engine_for(applying.database);
  const bool keeps_names =
      engine.schemes.front() == source.engine &&
      std::ranges::all_of(tables, [](const auto& pair) { return pair.first == pair.second; });
  if (engine.read_sequences != nullptr && !keeps_names &&
      !applying.end_settings().advances_sequences) {
    throw applying.refusal(
        "the target's sequences may be behind its rows",
        "Give the replicat ADVANCESEQUENCES, restart it, and LOAD the tables that have any.");
  }
}

}  // namespace trailspan::manager
