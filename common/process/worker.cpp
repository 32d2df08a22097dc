#include "common/process/worker.h"

#include <fmt/core.h>
#include <malloc.h>
#include <sysexits.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/base/text.h"
#include "common/home/home.h"
#include "common/params/parser.h"
#include "common/process/invocation.h"
#include "common/process/process_lock.h"
#include "common/process/report.h"
#include "common/trail/head.h"

namespace trailspan::process {
namespace {

using log::Event;

constexpr Duration kQuietTime = 450ms;
constexpr Duration kFirstPause = 100ms;
constexpr Duration kLongestPause = 5s;

struct Events {
  Event starting, started, stopped;
};

Events events_of(GroupKind kind) {
  if (kind == GroupKind::replicat) {
    return {Event::replicat_starting, Event::replicat_started, Event::replicat_stopped};
  }
  return {Event::extract_starting, Event::extract_started, Event::extract_stopped};
}

// A group's file and its ADD command must agree on whether it is a task.
void settle_task(Group& group, const params::Settings& settings) {
  if (!group.is_task && (settings.is_task || settings.input)) {
    throw Error{
        {.failed =
             fmt::format("the parameter file is written for a load, and {} was not added for one",
                         group.title()),
         .remedy = "Delete the group, and add it with SOURCEISTABLE, SPECIALRUN or EXTFILE."}};
  }
  if (settings.input) group.input = *settings.input;
}

void run_sessions(const Worker& worker, const Session& session) {
  Duration pause = kFirstPause;
  std::string last_fault;
  while (!stop_requested()) {
    const Instant began = now();
    try {
      session(worker);
      return;
    } catch (const Stopped&) {
      return;
    } catch (const Error& error) {
      if (error.recovery() != Recovery::retry) throw;
      worker.monitor.statistics().roll_back();
      if (now() - began > kLongestPause) {
        pause = kFirstPause;
        last_fault.clear();
      }
      if (std::exchange(last_fault, error.what()) != error.what()) {
        log::warning(Event::retrying, fmt::format("{} Retrying.", error.what()));
      }
      worker.running(fmt::format("Retrying: {}", error.what()));
      wait_readable(stop_descriptor(), pause);
      pause = std::min(pause * 2, kLongestPause);
    }
  }
}

int abend(Monitor& monitor, const std::exception& failure) {
  const auto* error = dynamic_cast<const Error*>(&failure);
  const bool for_good = error != nullptr && error->recovery() == Recovery::needs_operator;
  log::error(Event::failure, failure.what());
  log::error(Event::abending, "PROCESS ABENDING.");
  monitor.set_phase(for_good ? Phase::abended_for_good : Phase::abended, failure.what());
  return for_good ? EXIT_FAILURE : EX_TEMPFAIL;
}

int run_group(const Arguments& arguments, GroupKind kind, const Session& session) {
  stop_on_signals();
  // Batch after batch reuses the same pages, and does not fault them in anew. idle() gives them
  // back. NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs yet.
  mallopt(M_MMAP_THRESHOLD, 32 * kMegabyte);
  mallopt(M_TRIM_THRESHOLD, 64 * kMegabyte);
  // NOLINTEND(concurrency-mt-unsafe)
  home::enter(home::locate(arguments));
  const Invocation invocation = Invocation::read(arguments);
  const GroupName& name = invocation.name;
  const ProcessLock lock{name.text()};
  home::Catalog catalog;
  Group group = invocation.find_group(catalog, kind);
  // Each run of a task has a trail of its own.
  if (group.is_task) group.status.checkpoint = {};
  open_report(name.text(), kind == GroupKind::replicat ? "Delivery" : "Capture",
              invocation.is_from_shell, invocation.report);
  Monitor monitor{group};
  try {
    log::info(events_of(kind).starting, group.title() + " starting.");
    const params::Settings settings = load_and_report(name.text(), params::role_of(kind));
    settle_task(group, settings);
    set_environment(settings);
    monitor.start_reporting(settings.reporting);
    if (settings.only_checks) {
      log::info(Event::parameter, "The parameters are valid. Remove CHECKPARAMS to run the group.");
    } else {
      run_sessions({arguments, group, settings, catalog, monitor}, session);
    }
  } catch (const std::exception& failure) {
    return abend(monitor, failure);
  }
  monitor.report_statistics();
  log::info(events_of(kind).stopped, group.title() + " stopped normally.");
  monitor.set_phase(Phase::stopped);
  return EXIT_SUCCESS;
}

}  // namespace

void Worker::running(std::string waiting_for) const {
  const Status before = monitor.status();
  if (before.phase == Phase::starting) {
    log::info(events_of(group.kind).started, group.title() + " started.");
  } else if (waiting_for.empty() && before.note.starts_with("Retrying")) {
    log::info(Event::retrying, group.title() + " has resumed.");
  }
  monitor.set_phase(Phase::running, std::move(waiting_for));
}

bool Worker::idle(std::vector<int> descriptors) const {
  monitor.report_idle();
  static Interval trimming{5s};
  if (trimming.due()) malloc_trim(0);  // the allocator keeps what a burst of work took
  descriptors.push_back(stop_descriptor());
  return wait_readable(descriptors, kQuietTime);
}

Group Worker::stored_group() const { return catalog.find(group.name).value(); }

trail::Position Worker::await_input(const std::function<void()>& meanwhile) const {
  if (const auto read = monitor.status().checkpoint.read) return *read;
  if (const auto start = group.read_position()) return *start;
  // There is no file to watch yet, and this happens once in a group's life.
  for (Duration pause = 5ms;; pause = std::min<Duration>(pause * 5 / 4, 500ms)) {
    if (const auto head = trail::read_head(disk(), group.input)) return {.trail = head->end.trail};
    running(
        fmt::format("Waiting for trail {}, which nothing has written yet.", group.input.text()));
    meanwhile();
    wait_readable(stop_descriptor(), pause);
    throw_if_stop_requested();
  }
}

void set_environment(const params::Settings& settings) {
  for (const auto& [variable, value] : settings.environment) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the monitor's thread does not read the environment.
    setenv(variable.c_str(), value.c_str(), 1);
  }
}

int run_worker(Program program, GroupKind kind, std::span<char*> command_line,
               const Session& session) {
  program.options.push_back({"group", "NAME", "the group to run"});
  program.operands = "[paramfile FILE [reportfile FILE]]";
  return run_program(program, command_line, [&](const Arguments& arguments) {
    return run_group(arguments, kind, session);
  });
}

}  // namespace trailspan::process
