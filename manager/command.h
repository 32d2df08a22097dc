// What a command's handler works with.
#pragma once

#include <functional>
#include <string>

#include "common/params/cursor.h"
#include "common/protocol/command.h"
#include "engines/api/source_setup.h"
#include "manager/receiver.h"
#include "manager/supervisor.h"

namespace trailspan::manager {

// What only a running manager has. Without one, ggsci has a manager run its one command.
struct Daemon {
  std::function<std::uint16_t()> port;
  Receiver& receiver;
  std::function<void()> leave;   // ends the manager, and leaves the groups running
  std::function<void()> reload;  // returns once it has reread its parameters
};

struct Command {
  params::Cursor& in;  // just past the command's own words
  protocol::SessionLogin& login;
  home::Catalog& catalog;
  Supervisor& supervisor;
  const Daemon* daemon;
  net::Channel& client;
  bool wants_json = false;
  bool leave_afterwards = false;

  void print(const std::string& line) const;
  [[nodiscard]] Print printer() const {
    return [this](const std::string& line) { print(line); };
  }
  // Makes the command fail, and lets it go on with its other groups.
  void report_failure(const Error& error) const;
  // Pauses between two looks at something. Throws if the client has gone.
  void pause(Duration time) const;

  // Throws if a pattern with no wildcard names no group.
  [[nodiscard]] std::vector<GroupView> find_groups(const GroupPattern& pattern) const;
  // A failure for one is reported, and the others get their turn.
  void for_each_group(const GroupPattern& pattern,
                      const std::function<void(const GroupView&)>& act) const;
  // With their very latest checkpoints.
  [[nodiscard]] std::vector<GroupView> fresh_views(const GroupPattern& pattern) const;
  [[nodiscard]] Group fresh_group(const GroupName& name) const;
  // Throws if it is running, and calls off a restart.
  [[nodiscard]] Group stopped_group(const GroupView& view) const;
  [[nodiscard]] const Daemon& running_manager() const;
  // Throws if there has been no DBLOGIN.
  [[nodiscard]] const DatabaseAddress& logged_in_database() const;
};

}  // namespace trailspan::manager
