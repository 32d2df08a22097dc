// SWITCHOVER. Its only state is whether the flow's extract is retired: until then a failure backs
// out, and from then on a repeat goes forward.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "engines/registry.h"
#include "manager/capture.h"
#include "manager/command_table.h"
#include "manager/flow.h"
#include "manager/handlers.h"
#include "manager/replicat_target.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

// How long the application may go without writing before we back out.
constexpr Duration kLongestPause = 30s;

void run(const Command& outer, const std::string& text) {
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
  if (process && !process->wait_for_end(kLongestPause))
    throw not_running(command.supervisor.view(name));
  Status status = command.supervisor.view(name).group.status;
  status.phase = Phase::retired;
  status.note.clear();
  command.catalog.save_status(name, status);
}

void recall(const Command& command, const GroupName& name) {
  Status status = command.catalog.find(name).value().status;
  if (std::exchange(status.phase, Phase::stopped) == Phase::retired)
    command.catalog.save_status(name, status);
}

void start(const Command& command, const Flow& flow) {
  for (auto name = flow.groups.rbegin(); name != flow.groups.rend(); ++name) {
    recall(command, *name);
    if (!command.supervisor.view(*name).process_id) run(command, "START " + name->text());
  }
}

Error refusal(const Flow& flow, std::string cause, std::string remedy) {
  return Error{{.failed = fmt::format("cannot switch {} over", flow.replicat().text()),
                .cause = std::move(cause),
                .remedy = std::move(remedy)}};
}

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
      throw refusal(flow, fmt::format("the trail {} feeds others too", link.trail.name.text()),
                    "Feed them from the target, or delete them.");
    }
  }
}

void require_complete_target(const Command& command, const Flow& flow, const TablePairs& tables) {
  const auto [owner, target] = ReplicatTarget{command.catalog.find(flow.replicat()).value()};
  if (!target->discards(owner, 0).empty()) {
    throw refusal(flow, "the target lacks changes that were discarded",
                  "Run REAPPLY, or give them up with DELETE DISCARDS.");
  }
  const Engine& engine = engine_for(flow.target);
  const bool keeps_names =
      &engine == &engine_for(flow.source) &&
      std::ranges::all_of(tables, [](const auto& pair) { return pair.first == pair.second; });
  if (engine.copy_sequences != nullptr && !keeps_names &&
      !flow.settings.front().advances_sequences) {
    throw refusal(
        flow, "the target's sequences may be behind its rows",
        "Give the replicat ADVANCESEQUENCES, restart it, and LOAD the tables that have any.");
  }
}

void require_mirror(const Flow& flow, const TablePairs& tables, const Flow& reverse) {
  TablePairs back;
  for (const auto& [copy, original] : copied_tables(reverse)) back[original] = copy;
  std::vector<TablePairs::value_type> lopsided;
  std::ranges::set_symmetric_difference(tables, back, std::back_inserter(lopsided));
  if (lopsided.empty()) return;
  throw refusal(
      flow, fmt::format("{} is replicated only one way", lopsided.front().first.text()),
      fmt::format("Name the same tables for {} and {} as for {} and {}.", flow.extract().text(),
                  flow.replicat().text(), reverse.extract().text(), reverse.replicat().text()));
}

// All that can be done while the application still writes. Returns the way back.
Flow prepare(const Command& command, const Flow& flow, const TablePairs& tables) {
  if (tables.empty()) throw refusal(flow, "it copies no table", "Check its MAP statements.");
  refuse_other_readers(command, flow);
  require_complete_target(command, flow, tables);
  Flow reverse = make_reverse(command, flow, tables);
  if (!is_retired(command, reverse.extract())) {
    throw refusal(flow, fmt::format("{} runs the other way already", reverse.extract().text()),
                  "Both sides are live, so there is nothing to switch.");
  }
  require_mirror(flow, tables, reverse);
  const auto obstacles = engine_for(flow.target)
                             .open_setup(flow.target)
                             ->find_obstacles(reverse.settings.back().tables);
  for (const Error& obstacle : obstacles) command.report_failure(obstacle);
  if (!obstacles.empty()) throw refusal(flow, "its target cannot be captured", "Mend the above.");
  return reverse;
}

// Ends with the flow's extract retired, which is the point of no return. Returns when the
// application's writes were stopped.
Instant drain(const Command& command, const Flow& flow, Fence* fence, Duration patience) {
  const TablePairs tables = copied_tables(flow);
  const Flow reverse = prepare(command, flow, tables);
  Capture way_back{command, reverse.extract()};
  way_back.register_on_source();
  std::vector<TableName> originals;
  for (const auto& [original, copy] : tables) originals.push_back(original);
  if (fence != nullptr) fence->build(mapping::Rules::of(originals));
  start(command, flow);
  const std::string wait = "WAIT REPLICAT " + flow.replicat().text();
  run(command, wait);

  const Instant stopped = now();
  if (fence != nullptr) fence->close(stopped + patience);
  run(command,
      fmt::format(
          "{}, TIMEOUT {}", wait,
          std::max(1s, std::chrono::ceil<std::chrono::seconds>(time_until(stopped + patience))) /
              1s));
  require_complete_target(command, flow, tables);
  const Engine& engine = engine_for(flow.source);
  if (&engine == &engine_for(flow.target) && engine.copy_sequences != nullptr)
    engine.copy_sequences({flow.source, flow.target});
  retire(command, flow.replicat());  // or a later write of its own would be sent back
  Group extract = command.catalog.find(reverse.extract()).value();
  way_back.begin_now(extract);
  command.catalog.save(extract);
  retire(command, flow.extract());
  return stopped;
}

// The fence is asked for anew, since what has failed may be its connection.
void back_out(const Command& command, const Flow& flow) {
  if (const auto fence = Capture{command, flow.extract()}.fence()) fence->remove();
  if (is_retired(command, flow.replicat())) start(command, flow);
  if (const auto name = find_reverse(command, flow)) {
    const GroupName extract = Flow{command, *name}.extract();
    if (is_retired(command, extract)) Capture{command, extract}.unregister();
  }
  command.print(fmt::format("{} is still the live side.", flow.source.text()));
}

std::optional<Instant> drain_or_back_out(const Command& command, const Flow& flow,
                                         Duration patience) {
  const auto fence = Capture{command, flow.extract()}.fence();
  try {
    const Instant stopped = drain(command, flow, fence.get(), patience);
    return fence ? std::optional{stopped} : std::nullopt;
  } catch (const std::exception& failure) {
    try {
      back_out(command, flow);
    } catch (const Error& second) {
      throw Error{{.failed = failure.what(),
                   .cause = fmt::format("backing out has failed too: {}", second.what()),
                   .remedy = "The source may still be fenced, so repeat the command."}};
    }
    throw;
  }
}

// Each step can be repeated.
void finish(const Command& command, const Flow& flow, std::optional<Instant> stopped) {
  const auto name = find_reverse(command, flow);
  if (!name)
    throw refusal(flow, "it is retired, and the way back has been deleted", "Delete it too.");
  const Flow reverse{command, *name};
  recall(command, reverse.extract());
  const auto fence = Capture{command, reverse.extract()}.fence();
  if (fence) fence->open();
  command.print(
      fmt::format("{} is the live side: the application can write there now.", flow.target.text()));
  if (stopped)
    command.print(fmt::format("Writes were paused for {} ms.", (now() - *stopped) / 1ms));
  if (engine_for(flow.source).open_fence == nullptr)
    command.print(
        fmt::format("WARNING: {} cannot be fenced. What is written to it now goes nowhere.",
                    flow.source.text()));

  for (const GroupName& each : flow.groups) retire(command, each);
  start(command, reverse);
  Capture{command, flow.extract()}.unregister();  // or it would keep all that now flows back
  if (fence) fence->remove();
  command.print(fmt::format("SWITCHOVER REPLICAT {} fails back.", reverse.replicat().text()));
}

}  // namespace

void switch_over(Command& command) {
  params::Cursor& in = command.in;
  in.accept("REPLICAT");
  const GroupName name = params::read_group_name(in);
  Duration patience = kLongestPause;
  in.options({{"TIMEOUT", [&] { patience = in.duration(1s); }}});
  in.expect_end();
  std::ignore = command.running_manager();
  std::ignore = command.find_groups({.extracts = false, .name = name.text()});

  static std::mutex running;
  const std::unique_lock lock{running, std::try_to_lock};
  if (!lock) throw Error{{.failed = "another SWITCHOVER is under way", .remedy = "Wait for it."}};
  // DBLOGIN's database must never stand in for one that cannot be reached.
  protocol::SessionLogin nobody;
  const Command own{in,
                    nobody,
                    command.catalog,
                    command.supervisor,
                    command.daemon,
                    command.client,
                    command.wants_json};
  const Flow flow{own, name};
  finish(own, flow,
         is_retired(own, flow.extract()) ? std::nullopt : drain_or_back_out(own, flow, patience));
}

}  // namespace trailspan::manager
