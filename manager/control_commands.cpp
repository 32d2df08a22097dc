// Commands that start and stop groups, and wait for them. Each returns once it has happened.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "common/process/monitor.h"
#include "common/protocol/outlet.h"
#include "manager/handlers.h"
#include "manager/positioning.h"
#include "manager/waiting.h"

namespace trailspan::manager {
namespace {

constexpr Duration kStartTimeout = 60s;
constexpr Duration kStopTimeout = 60s;
constexpr Duration kDefaultWaitTimeout = 10min;

void await_start(const Command& command, const GroupName& name) {
  Backoff backoff{2ms, 100ms};
  for (const Instant deadline = now() + kStartTimeout;; command.pause(backoff.next())) {
    const auto& [group, state, process_id, will_restart, restarts] = command.supervisor.view(name);
    if (state == State::running && group.status.phase == Phase::running) {
      command.print(fmt::format("{} started.", group.title()));
      if (group.status.note.starts_with("Retrying")) command.print("WARNING: " + group.status.note);
      return;
    }
    if (state == State::stopped) {
      command.print(fmt::format("{} has finished.", group.title()));
      return;
    }
    if (state == State::abended) {
      command.report_failure(abended(group));
      return;
    }
    if (now() > deadline) {
      command.report_failure(Error{{.failed = fmt::format("{} is still starting", group.title()),
                                    .remedy = "See VIEW REPORT for what it is doing."}});
      return;
    }
  }
}

}  // namespace

void start_groups(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  params::Cursor& in = command.in;
  std::vector<std::string> options;
  std::optional<trail::Bound> bound;
  bool skips = false;
  in.options({{"ACCEPTGAP", [&] { options.emplace_back("--accept-gap"); }},
              {"ATCSN", [&] { bound = {in.csn(), true}; }},
              {"AFTERCSN", [&] { bound = {in.csn(), false}; }},
              {"SKIPTRANSACTION", [&] { skips = true; }},
              // A transaction is known by its place in the trail, so none is taken for a repeat.
              {"NOFILTERDUPTRANSACTIONS"}});
  in.expect_end();
  std::ignore = command.running_manager();
  const std::vector<GroupView> views = command.find_groups(pattern);
  if (views.empty()) command.print("No group matches.");
  if (bound || skips) {
    if (has_wildcard(pattern.name) || (skips && views.front().group.kind != GroupKind::replicat))
      throw Error{
          {.failed = skips ? "SKIPTRANSACTION is for one replicat" : "a CSN is for one group",
           .remedy = "Name it in full."}};
    Group group = command.stopped_group(views.front());
    if (bound) skip_to(command, group, *bound);
    command.catalog.save(group);
    if (skips) options.emplace_back("--skip-transaction");
  }
  std::vector<GroupName> starting;
  for (const GroupView& view : views) {
    if (view.group.status.phase == Phase::retired && has_wildcard(pattern.name)) continue;
    refuse_retired(view.group);
    if (command.supervisor.start(view.group, view.group.kind == GroupKind::replicat
                                                 ? options
                                                 : std::vector<std::string>{}) ||
        view.state == State::starting) {
      starting.push_back(view.group.name);
    } else {
      command.print(fmt::format("{} is already running.", view.group.title()));
    }
  }
  for (const GroupName& name : starting) await_start(command, name);
}

void kill_groups(Command& command) {
  const GroupPattern pattern = params::read_group_pattern(command.in);
  command.in.expect_end();
  for (const GroupView& view : command.find_groups(pattern)) {
    const auto process = command.supervisor.stop(view.group.name);
    if (process) process->signal(SIGKILL);
    if (process && !process->wait_for_end(kStopTimeout)) {
      command.report_failure(
          Error{{.failed = fmt::format("process {} has not ended yet", process->id()),
                 .remedy = "Check the disk that it is waiting for."}});
      continue;
    }
    command.print(
        fmt::format("{} {}.", view.group.title(), process ? "killed" : "is already stopped"));
  }
}

void stop_groups(Command& command) {
  stop_matching(command, params::read_group_pattern(command.in));
}

void stop_matching(Command& command, const GroupPattern& pattern) {
  command.in.accept("!");  // a stop never waits for a transaction to end, so there is none to force
  command.in.expect_end();
  const std::vector<GroupView> views = command.find_groups(pattern);
  if (views.empty()) command.print("No group matches.");
  std::vector<std::optional<process::Process>> processes;
  processes.reserve(views.size());
  for (const GroupView& view : views) processes.push_back(command.supervisor.stop(view.group.name));

  const Instant deadline = now() + kStopTimeout;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const std::string title = views[i].group.title();
    const auto& process = processes[i];
    if (!process) {
      command.print(fmt::format("{} is already stopped.", title));
    } else if (!process->wait_for_end(time_until(deadline))) {
      command.report_failure(
          Error{{.failed = fmt::format("{} has not stopped yet", title),
                 .remedy = fmt::format("It is safe to kill process {}.", process->id())}});
    } else if (const GroupView after = command.supervisor.view(views[i].group.name);
               after.state == State::abended) {
      command.report_failure(abended(after.group));
    } else {
      command.print(fmt::format("{} stopped.", title));
    }
  }
}

void stop_manager(Command& command) {
  command.in.accept("!");
  command.in.expect_end();
  command.leave_afterwards = command.daemon != nullptr;
}

void refresh_manager(Command& command) {
  command.in.expect_end();
  const Daemon& daemon = command.running_manager();
  std::ignore = home::load_parameters(home::kManager, params::Role::manager);
  daemon.reload();
  command.print("The manager has reread its parameters.");
}

// Has the source commit a marker, which then comes down the trail behind all earlier transactions.
void wait_for_replicat(Command& command) {
  params::Cursor& in = command.in;
  in.accept("REPLICAT");
  const GroupName name = params::read_group_name(in);
  Duration timeout = kDefaultWaitTimeout;
  in.options({{"TIMEOUT", [&] { timeout = in.duration(1s); }}});
  in.expect_end();
  const Group replicat =
      command.find_groups({.extracts = false, .name = name.text()}).front().group;

  const Marker marker{random_number()};
  const Instant deadline = now() + timeout;
  Instant next_request = now();
  Backoff between_requests{200ms, 2s};
  for (Backoff backoff{1ms, 50ms}; !process::ask_whether_applied(name, marker);) {
    if (now() >= std::min(next_request, deadline)) {
      const std::string obstacle = check_chain(command, name);
      if (now() >= deadline) {
        throw Error{{.failed = fmt::format("{} did not catch up in {} seconds", replicat.title(),
                                           timeout / 1s),
                     .cause = obstacle,
                     .remedy = "See INFO ALL in each home, or wait longer with TIMEOUT."}};
      }
      // A request is lost if a process on its way is down, and an answer if the replicat restarts.
      protocol::send_upstream(replicat.input, marker);
      next_request = now() + between_requests.next();
    }
    command.pause(backoff.next());
  }
  command.print(fmt::format("{} has applied all that the source had committed.", replicat.title()));
}

}  // namespace trailspan::manager
