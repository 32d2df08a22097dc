#include "manager/commands.h"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <array>

#include "common/base/log.h"
#include "common/base/text.h"
#include "manager/command_table.h"

namespace trailspan::manager {
namespace {

// A person may be paging through the output.
constexpr Duration kClientTimeout = 1h;

// The socket admits only this user.
std::string user_name() {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> buffer{};
  getpwuid_r(geteuid(), &entry, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(geteuid());
}

// Returns whether the manager is to end.
bool run(protocol::CommandRequest& request, net::Channel& client, Supervisor& supervisor,
         const Daemon* daemon) {
  params::Cursor in{request.text};
  const CommandEntry& entry = find_command(in);
  log::info(log::Event::command,
            fmt::format("GGSCI command ({}): {}", user_name(),
                        entry.has_secret ? entry.verb : without_passwords(trim(request.text))));
  home::Catalog catalog;
  Command command{in, request.login, catalog, supervisor, daemon, client, request.wants_json};
  entry.run(command);
  return command.leave_afterwards;
}

}  // namespace

void serve_command(net::Channel client, Supervisor& supervisor, const Daemon* daemon) {
  client.set_timeout(kClientTimeout);
  const net::Message message = client.receive();
  protocol::CommandRequest request;
  bool leave = false;
  try {
    protocol::expect(protocol::Kind::command, message);
    request = protocol::CommandRequest::decode(protocol::payload_of(message));
    leave = run(request, client, supervisor, daemon);
  } catch (const std::exception& failure) {
    protocol::send_failure(client, Error{{.failed = failure.what()}});
  }
  std::string login;
  request.login.encode(ByteWriter{login});
  protocol::send(client, protocol::Kind::done, login);
  if (leave) daemon->leave();
}

}  // namespace trailspan::manager
