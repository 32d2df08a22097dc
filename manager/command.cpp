#include "manager/command.h"

#include <fmt/core.h>

#include "common/base/stop.h"
#include "common/process/monitor.h"

namespace trailspan::manager {

void Command::print(const std::string& line) const {
  std::string_view rest = line;
  for (; rest.size() > net::kLargestMessage; rest.remove_prefix(net::kLargestMessage))
    protocol::send(client, protocol::Kind::output_part, rest.substr(0, net::kLargestMessage));
  protocol::send(client, protocol::Kind::output_line, rest);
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

void Command::for_each_group(const GroupPattern& pattern,
                             const std::function<void(const GroupView&)>& act) const {
  const std::vector<GroupView> views = fresh_views(pattern);
  if (views.empty() && !wants_json) print("No group matches.");
  for (const GroupView& view : views) {
    try {
      act(view);
    } catch (const Error& error) {
      report_failure(error);
    }
  }
}

std::vector<GroupView> Command::fresh_views(const GroupPattern& pattern) const {
  for (const GroupView& view : find_groups(pattern)) {
    if (view.process_id) process::ask_to_publish(view.group.name);
  }
  return find_groups(pattern);
}

Group Command::fresh_group(const GroupName& name) const {
  process::ask_to_publish(name);
  return supervisor.view(name).group;
}

Group Command::stopped_group(const GroupView& view) const {
  if (view.process_id || supervisor.stop(view.group.name))
    throw Error{
        {.failed = fmt::format("{} is running", view.group.title()), .remedy = "Stop it first."}};
  return catalog.find(view.group.name).value();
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
