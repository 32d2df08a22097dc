// Starts, watches, restarts and stops the groups' processes. Any thread may call it.
//
// A group is running if a process holds its lock, whoever started that. So a new manager takes over
// what an earlier one left, and a second copy of a group ends before it has touched anything.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/home/catalog.h"
#include "common/process/child.h"
#include "manager/restart_budget.h"

namespace trailspan::manager {

enum class State : std::uint8_t { stopped, starting, running, abended };

std::string_view to_text(State state);

struct GroupView {
  Group group{};
  State state = State::stopped;
  std::optional<pid_t> process_id{};
  bool will_restart = false;
  std::uint64_t restarts = 0;  // by AUTORESTART, since the manager started
};

class Supervisor {
 public:
  void set_restart_rules(std::vector<params::RestartRule> rules);
  // When the manager starts: takes over running groups, and starts those that are due.
  void take_charge(const std::vector<GroupPattern>& autostart);

  // Throws if there is no such group.
  GroupView view(const GroupName& name);
  std::vector<GroupView> views(const GroupPattern& pattern);

  // False if it is running already.
  bool start(const Group& group, const std::vector<std::string>& options = {});
  // Asks the process to end, and calls off any restart. Nothing if it was not running.
  std::optional<process::Process> stop(const GroupName& name);

  // Deals with processes that have ended and restarts that are due. Call it again when one of the
  // descriptors is readable, or after `pause`.
  struct Wait {
    std::vector<int> descriptors;
    Duration pause;
  };
  Wait tend();

 private:
  struct Watched {
    std::optional<process::Process> process;
    bool told_to_stop = false;
    std::optional<Instant> restart_at;
    RestartBudget budget;
    std::uint64_t restarts = 0;
  };

  Watched& refresh(const GroupName& name);
  void note_end(const GroupName& name, Watched& watched, pid_t id, const std::string& how);
  void plan_restart(const Group& group, Watched& watched);
  void launch(const Group& group, Watched& watched, std::vector<std::string> options);

  std::mutex mutex_;
  home::Catalog catalog_;
  std::vector<params::RestartRule> rules_;
  std::map<GroupName, Watched> watched_;
  Wakeup changed_;
};

}  // namespace trailspan::manager
