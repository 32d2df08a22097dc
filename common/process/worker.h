// The life of a group's process: lock, parameters, report, retries and last words.
//
// The work is done in sessions. A session builds all its state from what is durable, so a passing
// fault is handled like a crash: the session is thrown away and another begins.
#pragma once

#include <functional>
#include <span>

#include "common/base/command_line.h"
#include "common/home/catalog.h"
#include "common/params/settings.h"
#include "common/process/monitor.h"

namespace trailspan::process {

struct Worker {
  const Arguments& arguments;
  const Group& group;
  const params::Settings& settings;
  home::Catalog& catalog;
  Monitor& monitor;

  // The session is under way: START may return, and an earlier fault has passed.
  void running(std::string waiting_for = {}) const;
  // With nothing to do, waits for one of the descriptors or a stop. False if none came for a while.
  bool idle(std::vector<int> descriptors) const;
  // As it is now; `group` is as it was when the process started.
  [[nodiscard]] Group stored_group() const;
  // The last known place in the input trail. Waits for the trail to exist, calling `meanwhile`.
  [[nodiscard]] trail::Position await_input(const std::function<void()>& meanwhile = [] {}) const;
};

// What SETENV asks for.
void set_environment(const params::Settings& settings);

// Runs until it is told to stop, or throws. A task's returns when its work is done.
using Session = std::function<void(const Worker&)>;

int run_worker(Program program, GroupKind kind, std::span<char*> command_line,
               const Session& session);

}  // namespace trailspan::process
