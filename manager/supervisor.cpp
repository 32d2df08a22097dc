#include "manager/supervisor.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "common/base/log.h"
#include "common/process/process_lock.h"

namespace trailspan::manager {
namespace {

using log::Event;

bool is_at_rest(const Status& status) {
  return status.phase == Phase::stopped || status.phase == Phase::retired;
}

const char* program_of(GroupKind kind) {
  if (kind == GroupKind::extract) return "extract";
  return kind == GroupKind::pump ? "pump" : "replicat";
}

}  // namespace

std::string_view to_text(State state) {
  switch (state) {
    case State::starting:
      return "STARTING";
    case State::running:
      return "RUNNING";
    case State::abended:
      return "ABENDED";
    case State::stopped:
      break;
  }
  return "STOPPED";
}

void Supervisor::set_restart_rules(std::vector<params::RestartRule> rules) {
  const std::scoped_lock lock{mutex_};
  rules_ = std::move(rules);
}

void Supervisor::take_charge(const std::vector<GroupPattern>& autostart) {
  const std::scoped_lock lock{mutex_};
  for (const Group& group : catalog_.groups()) {
    if (group.status.phase == Phase::retired) continue;
    Watched& watched = refresh(group.name);
    const auto names_it = [&](const GroupPattern& each) { return group.matches(each); };
    if (watched.process) {
      log::info(Event::supervision, fmt::format("{} is still running, as process {}.",
                                                group.title(), watched.process->id()));
    } else if (std::ranges::any_of(autostart, names_it)) {
      launch(group, watched, {});
    } else if (group.status.phase != Phase::stopped) {
      plan_restart(group, watched);
    }
  }
}

GroupView Supervisor::view(const GroupName& name) {
  std::vector<GroupView> found = views({.name = name.text()});
  if (!found.empty()) return std::move(found.front());
  throw Error{{.failed = fmt::format("there is no group {}", name.text()),
               .remedy = "INFO ALL lists the groups."}};
}

std::vector<GroupView> Supervisor::views(const GroupPattern& pattern) {
  const std::scoped_lock lock{mutex_};
  const auto matching = [&] {
    std::vector<Group> groups = catalog_.groups();
    std::erase_if(groups, [&](const Group& each) { return !each.matches(pattern); });
    return groups;
  };
  // Processes first: one that is found to be gone has then had its last word in the catalog.
  for (const Group& group : matching()) refresh(group.name);
  std::vector<GroupView> views;
  for (Group& group : matching()) {
    const Watched& watched = watched_[group.name];
    const Status& status = group.status;
    GroupView view{.will_restart = watched.restart_at.has_value(), .restarts = watched.restarts};
    if (watched.process) {
      view.process_id = watched.process->id();
      const bool has_begun =
          status.process_id == view.process_id && status.phase != Phase::starting;
      view.state = has_begun ? State::running : State::starting;
    } else {
      view.state = is_at_rest(status) ? State::stopped : State::abended;
    }
    view.group = std::move(group);
    views.push_back(std::move(view));
  }
  return views;
}

bool Supervisor::start(const Group& group, const std::vector<std::string>& options) {
  const std::scoped_lock lock{mutex_};
  Watched& watched = refresh(group.name);
  if (watched.process) return false;
  watched.budget = {};
  launch(group, watched, options);
  return true;
}

std::optional<process::Process> Supervisor::stop(const GroupName& name) {
  const std::scoped_lock lock{mutex_};
  Watched& watched = refresh(name);
  watched.restart_at.reset();
  if (!watched.process) {
    if (auto group = catalog_.find(name); group && !is_at_rest(group->status)) {
      group->status.phase = Phase::abended_for_good;  // so that the next manager leaves it too
      catalog_.save_status(name, group->status);
    }
    return std::nullopt;
  }
  watched.told_to_stop = true;
  auto handle = process::Process::find(watched.process->id());
  watched.process->signal(SIGTERM);
  return handle;
}

Supervisor::Wait Supervisor::tend() {
  const std::scoped_lock lock{mutex_};
  changed_.clear();
  Wait wait{{changed_.descriptor()}, Duration::max()};
  for (auto& [name, watched] : watched_) {
    if (watched.process || watched.restart_at) refresh(name);
    if (watched.restart_at && *watched.restart_at <= now()) {
      watched.restart_at.reset();
      ++watched.restarts;
      if (const auto group = catalog_.find(name)) launch(*group, watched, {});
    }
    if (watched.process) wait.descriptors.push_back(watched.process->descriptor());
    if (watched.restart_at) wait.pause = std::min(wait.pause, time_until(*watched.restart_at));
  }
  return wait;
}

Supervisor::Watched& Supervisor::refresh(const GroupName& name) {
  Watched& watched = watched_[name];
  if (watched.process && !watched.process->wait_for_end(0s)) return watched;
  const std::optional<process::Process> ended = std::exchange(watched.process, std::nullopt);
  const std::string how = ended ? ended->reap() : "";
  if (const auto holder = process::ProcessLock::holder(name.text())) {
    watched.process = process::Process::find(*holder);
    watched.told_to_stop = false;
    watched.restart_at.reset();
  } else if (ended) {
    note_end(name, watched, ended->id(), how);
  }
  if (ended || watched.process) changed_.raise();
  return watched;
}

void Supervisor::note_end(const GroupName& name, Watched& watched, pid_t id,
                          const std::string& how) {
  std::optional<Group> group = catalog_.find(name);
  if (!group) return;
  Status& status = group->status;
  const bool had_begun = status.process_id == id;
  if (had_begun && status.phase == Phase::stopped) return;
  const bool unexplained =
      !had_begun || status.phase == Phase::starting || status.phase == Phase::running;
  if (unexplained) {
    // Before it has begun, a request to stop simply ends it.
    status.phase = watched.told_to_stop && !had_begun ? Phase::stopped : Phase::abended;
    status.note = status.phase == Phase::stopped ? "" : fmt::format("Process {} {}.", id, how);
  }
  if (status.phase != Phase::stopped) {
    log::warning(Event::supervision,
                 fmt::format("{} abended: process {} {}.", group->title(), id, how));
    if (!watched.told_to_stop) plan_restart(*group, watched);
  }
  if (unexplained) catalog_.save_status(name, status);
}

void Supervisor::plan_restart(const Group& group, Watched& watched) {
  const auto rule = std::ranges::find_if(
      rules_, [&](const auto& each) { return each.groups.matches(group.kind, group.name); });
  if (rule == rules_.end()) return;
  const bool can_help = group.status.phase != Phase::abended_for_good;
  if (can_help && watched.budget.spend(*rule, now())) {
    watched.restart_at = now() + rule->wait;
    return;
  }
  log::warning(
      Event::supervision,
      fmt::format("{0} is not restarted, because {1}. See its report, then run START {0}.",
                  group.title(), can_help ? "it has had all its RETRIES" : "it needs an operator"));
}

void Supervisor::launch(const Group& group, Watched& watched, std::vector<std::string> options) {
  log::info(Event::manager_starts_group, fmt::format("Starting {}.", group.title()));
  options.insert(options.begin(), {"--group", group.name.text()});
  watched.told_to_stop = false;
  watched.restart_at.reset();
  watched.process = process::spawn(program_of(group.kind), std::move(options));
  changed_.raise();
}

}  // namespace trailspan::manager
