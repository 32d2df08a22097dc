#include "manager/command.h"

#include <fmt/core.h>

#include "common/base/stop.h"

namespace trailspan::manager {

void Command::print(const std::string& line) const {
  protocol::send(client, protocol::Kind::output_line,
                 std::string_view{line}.substr(0, net::kLargestMessage));
}

void Command::report_failure(const Error& error) const { protocol::send_failure(client, error); }

void Command::pause(Duration time) const {
  if (wait_readable(client.descriptor(), time)) throw Stopped{};
}

std::vector<GroupView> Command::find_groups(const GroupPattern& pattern) const {
  std::vector<GroupView> views = supervisor.views(pattern);
  if (!views.empty() || has_wildcard(pattern.name)) return views;
  std::string_view type = "group";
  if (!pattern.extracts) type = "REPLICAT";
  if (!pattern.replicats) type = "EXTRACT";
  throw Error{{.failed = fmt::format("{} {} does not exist", type, pattern.name),
               .remedy = "INFO ALL lists the groups."}};
}

const DatabaseAddress& Command::logged_in_database() const {
  if (!login.database.url.empty()) return login.database;
  throw Error{{.failed = "this command needs a database",
               .remedy = "Run DBLOGIN SOURCEDB postgresql://user@host/db first."}};
}

const Daemon& Command::running_manager() const {
  if (daemon != nullptr) return *daemon;
  throw Error{{.failed = "the manager is not running", .remedy = "Run START MANAGER."}};
}

}  // namespace trailspan::manager
