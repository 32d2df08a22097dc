// Commands that pair homes.
#include <fmt/core.h>

#include "common/params/clauses.h"
#include "common/protocol/pairing.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

// Cuts its links too, or it could go on writing for as long as they last.
bool remove_peer(const Command& command, const std::string& name) {
  const std::vector<home::Peer> peers = command.catalog.peers();
  const bool removed = command.catalog.remove_peer(name);
  for (const home::Peer& peer : peers) {
    if (peer.name == name && !peer.fingerprint.empty() && command.daemon != nullptr) {
      command.daemon->receiver.disconnect(peer.fingerprint);
    }
  }
  return removed;
}

}  // namespace

void add_peer(Command& command) {
  params::Cursor& in = command.in;
  const std::string name = to_lower(in.text("a name for the sending home"));
  std::string trails = "./dirdat/*";
  bool may_switch_over = false;
  in.options({{"RMTTRAIL", [&] { trails = in.text("the trails that it may write"); }},
              {"SWITCHOVER", [&] { may_switch_over = true; }}});
  in.expect_end();
  const std::uint16_t port = command.running_manager().port();
  remove_peer(command, name);
  const std::string code = protocol::invite_peer(
      command.catalog, {.name = name, .trails = trails, .may_switch_over = may_switch_over});
  command.print(fmt::format("Peer {} may write {}{} once it is paired. The code works once.", name,
                            trails, may_switch_over ? " and switch over" : ""));
  command.print("In the sending home, with this host's name as its pump has it, run:");
  command.print(fmt::format("  PAIR RMTHOST host, MGRPORT {}, CODE {}", port, code));
}

void delete_peer(Command& command) {
  const std::string name = to_lower(command.in.text("a peer's name"));
  command.in.expect_end();
  if (!remove_peer(command, name)) {
    throw Error{
        {.failed = fmt::format("there is no peer {}", name), .remedy = "INFO PEERS lists them."}};
  }
  command.print(fmt::format("Deleted peer {}.", name));
}

void info_peers(Command& command) {
  command.in.expect_end();
  Listing listing{command, "peers"};
  listing.add_text("Peer                Status      Trails");
  for (const home::Peer& peer : command.catalog.peers()) {
    const char* const status = peer.fingerprint.empty() ? "INVITED" : "PAIRED";
    listing.add({fmt::format("{:<19} {:<12}{}{}", peer.name, status, peer.trails,
                             peer.may_switch_over ? ", SWITCHOVER" : "")},
                {{"name", peer.name},
                 {"status", status},
                 {"trails", peer.trails},
                 {"switchover", peer.may_switch_over}});
  }
  listing.finish();
}

void pair(Command& command) {
  params::Cursor& in = command.in;
  in.expect("RMTHOST");
  const params::RemoteHost remote = params::read_remote_host(in);
  in.expect("CODE");
  const std::string code = in.secret("the code from ADD PEER");
  in.expect_end();
  protocol::pair_with(remote, code, command.catalog);
  command.print(fmt::format("Paired with the manager at {}:{}.", remote.host, remote.port));
}

}  // namespace trailspan::manager
