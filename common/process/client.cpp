#include "common/process/client.h"

#include <fmt/core.h>

#include <array>

#include "common/home/home.h"
#include "common/net/sockets.h"
#include "common/process/child.h"
#include "common/process/process_lock.h"

namespace trailspan::process {
namespace {

using protocol::Kind;

constexpr Duration kManagerTimeout = 60s;

std::optional<Descriptor> connect_to_manager() {
  return net::connect_local(home::control_socket(home::kManager));
}

}  // namespace

void print_error(std::ostream& out, const std::exception& failure) {
  out << "ERROR: " << printable(failure.what()) << '\n' << std::flush;
}

bool Client::send(const std::string& text) {
  std::optional<Process> helper;
  net::Channel channel = [&] {
    if (auto socket = connect_to_manager()) {
      return net::Channel::local(std::move(*socket), "the manager", kNoTimeout);
    }
    Partner own = spawn_partner("manager", "--one-command", Attachment::attached);
    helper = std::move(own.process);
    return std::move(own.channel);
  }();

  protocol::send(channel, Kind::command,
                 protocol::CommandRequest{text, login_, wants_json_}.encode());
  bool succeeded = true;
  std::string line;
  net::Message message = channel.receive();
  for (; protocol::kind_of(message) != Kind::done; message = channel.receive()) {
    try {
      const bool is_part = protocol::kind_of(message) == Kind::output_part;
      if (!is_part) protocol::expect(Kind::output_line, message);
      line += message.payload;
      if (!is_part) out_ << printable(std::exchange(line, {})) << '\n' << std::flush;
    } catch (const Error& failure) {
      print_error(errors(), failure);
      succeeded = false;
    }
  }
  login_ = protocol::SessionLogin::decode(protocol::payload_of(message));
  if (helper) std::ignore = helper->reap();
  return succeeded;
}

void Client::start_manager() {
  if (connect_to_manager()) {
    out_ << "Manager is already running.\n";
    return;
  }
  Partner manager = spawn_partner("manager", "--detached", Attachment::detached);
  manager.channel.set_timeout(kManagerTimeout);
  protocol::await_done(manager.channel);
  out_ << "Manager started.\n";
}

void Client::stop_manager() {
  const auto id = ProcessLock::holder(home::kManager);
  const auto manager = id ? Process::find(*id) : std::nullopt;
  if (!manager) {
    out_ << "Manager is already stopped.\n";
    return;
  }
  if (!send("STOP MANAGER") || !manager->wait_for_end(kManagerTimeout)) {
    throw Error{{.failed = "the manager has not stopped",
                 .remedy = fmt::format("It is safe to kill process {}.", manager->id())}};
  }
  std::ignore = manager->reap();
  out_ << "Manager stopped.\n";
}

}  // namespace trailspan::process
