// SWITCHOVER. Its only state is whether the flow's extract is retired: until then a failure backs
// out, and from then on a repeat goes forward.
#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <ranges>

#include "common/params/clauses.h"
#include "engines/registry.h"
#include "manager/capture.h"
#include "manager/command_table.h"
#include "manager/handlers.h"
#include "manager/switchover_checks.h"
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

void retire(const Command& command, const GroupName& name) {
  const auto process = command.supervisor.stop(name);
  if (process && !process->wait_for_end(kLongestPause))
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

void start(const Command& command, const Flow& flow) {
  for (const GroupName& name : std::views::reverse(flow.groups)) {
    recall(command, name);
    if (!command.supervisor.view(name).process_id) run(command, "START " + name.text());
  }
}

// Which pump feeds a replicat is known only once something has come through.
Flow trace_flow(const Command& command, const GroupView& replicat, Duration patience) {
  const GroupName& name = replicat.group.name;
  const GroupName first = chain_of(command, replicat.group).back();
  if (replicat.process_id && command.catalog.find(first).value().kind != GroupKind::extract) {
    run(command, fmt::format("WAIT REPLICAT {}, TIMEOUT {}", name.text(), patience / 1s));
    std::ignore = command.fresh_views({});
  }
  return {command, name};
}

// Without a fence, this at least shows an application that nobody has stopped.
void await_quiet(const Command& command, const Flow& flow, Instant deadline) {
  const auto last_csn = [&] { return command.fresh_group(flow.extract()).status.checkpoint.csn; };
  do {
    const std::string before = last_csn();
    command.pause(1s);
    if (last_csn() == before) return;
  } while (now() < deadline);
  throw flow.refusal("its source cannot be fenced, and is still being written to",
                     "Stop the application first.");
}

// Ends with the flow's extract retired, which is the point of no return. Returns when the
// application's writes were stopped.
Instant drain(const Command& command, const Flow& flow, Fence* fence, Duration patience) {
  const TablePairs tables = copied_tables(flow);
  const Flow reverse = check_both_ways(command, flow, tables);
  Capture way_back{command, reverse.extract()};
  way_back.register_on_source();
  std::vector<TableName> originals;
  for (const auto& [original, copy] : tables) originals.push_back(original);
  if (fence != nullptr) fence->build(mapping::Rules::of(originals));
  start(command, flow);
  const std::string wait = "WAIT REPLICAT " + flow.replicat().text();
  run(command, wait);

  command.print(fmt::format("Stopping the writes to {}.", flow.source.text()));
  const Instant stopped = now();
  const Instant deadline = stopped + patience;
  fence != nullptr ? fence->close(deadline) : await_quiet(command, flow, deadline);
  run(command,
      fmt::format("{}, TIMEOUT {}", wait, std::max<Duration>(time_until(deadline), 1s) / 1s));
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
    throw flow.refusal("it is retired, and the way back has been deleted", "Delete it too.");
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
  const GroupView replicat = command.find_groups({.extracts = false, .name = name.text()}).front();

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
  const Flow flow = trace_flow(own, replicat, patience);
  finish(own, flow,
         is_retired(own, flow.extract()) ? std::nullopt : drain_or_back_out(own, flow, patience));
}

}  // namespace trailspan::manager
