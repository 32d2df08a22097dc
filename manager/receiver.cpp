#include "manager/receiver.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <thread>

#include "common/base/log.h"
#include "common/net/sockets.h"
#include "common/params/clauses.h"
#include "common/protocol/messages.h"
#include "common/protocol/pairing.h"
#include "common/protocol/trail_link.h"
#include "manager/access.h"

namespace trailspan::manager {
namespace {

constexpr Duration kGreetingTimeout = 10s;
constexpr std::ptrdiff_t kMostStrangers = 64;

// The replicat that RMTTASK names. By adding it with SPECIALRUN, this home has agreed to run it.
std::optional<Group> find_task(const trail::Name& trail) {
  if (!params::is_task_trail(trail)) return std::nullopt;
  for (const Group& group : home::Catalog{}.groups()) {
    if (group.is_task && group.kind == GroupKind::replicat &&
        params::task_trail(group.name).text() == trail.text())
      return group;
  }
  throw Error{{.failed = "the replicat that RMTTASK names is not there",
               .remedy = "Run ADD REPLICAT name, SPECIALRUN in the receiving home."}};
}

// Closing with unread data would reset the connection, and the caller might never see why.
void refuse(net::Channel& link, const Error& error) {
  link.set_timeout(1s);
  protocol::send_failure(link, error);
  for (const Instant deadline = now() + 2s; now() < deadline;) link.receive();
}

}  // namespace

void Receiver::take(Descriptor socket) {
  const std::scoped_lock lock{mutex_};
  // The oldest stranger makes room, so silent connections cannot keep a pump out.
  const auto is_stranger = [](const Caller& each) {
    return each.fingerprint.empty() && each.socket.get() >= 0;
  };
  if (std::ranges::count_if(callers_, is_stranger) >= kMostStrangers) {
    const Descriptor oldest = std::move(std::ranges::find_if(callers_, is_stranger)->socket);
    shutdown(oldest.get(), SHUT_RDWR);
  }
  const auto caller = callers_.insert(
      callers_.end(), {{fcntl(socket.get(), F_DUPFD_CLOEXEC, 0), "cannot take a connection"},
                       net::remote_address(socket)});
  std::thread{&Receiver::serve, this, std::move(socket), caller}.detach();
}

void Receiver::set_access_rules(std::vector<params::AccessRule> rules) {
  const std::scoped_lock lock{mutex_};
  access_rules_ = std::move(rules);
}

void Receiver::admit(net::Channel& link, Place caller, bool is_task) {
  const std::scoped_lock lock{mutex_};
  check_access(access_rules_,
               {caller->address, is_task, link.peer_fingerprint() == identity_.fingerprint()});
}

void Receiver::disconnect(const std::string& fingerprint) {
  const std::scoped_lock lock{mutex_};
  for (const Caller& caller : callers_) {
    if (caller.fingerprint == fingerprint) shutdown(caller.socket.get(), SHUT_RDWR);
  }
}

void Receiver::serve(Descriptor socket, Place caller) {
  try {
    net::Channel link = net::Channel::accept(std::move(socket), identity_, kGreetingTimeout);
    try {
      converse(link, caller);
    } catch (const Error& error) {
      std::unique_lock lock{mutex_};
      if (!caller->writer.empty()) {
        log::info(log::Event::receiver,
                  fmt::format("Stopped receiving from {}: {}", caller->writer, error.what()));
      } else if (refusal_log_.due()) {
        log::warning(log::Event::receiver,
                     fmt::format("Refused {}: {}", link.peer(), error.what()));
      }
      lock.unlock();
      refuse(link, error);
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the caller has gone.
  }
  const std::scoped_lock lock{mutex_};
  callers_.erase(caller);
}

void Receiver::converse(net::Channel& link, Place caller) {
  const net::Message greeting = link.receive();
  if (protocol::kind_of(greeting) == protocol::Kind::pair) {
    admit(link, caller, false);
    home::Catalog catalog;
    const std::string name =
        protocol::accept_pairing(link, protocol::payload_of(greeting), catalog);
    log::info(log::Event::receiver, fmt::format("Paired with {} at {}.", name, link.peer()));
    return;
  }
  if (protocol::kind_of(greeting) == protocol::Kind::switch_over)
    return take_switchover(link, caller, protocol::payload_of(greeting));
  protocol::expect(protocol::Kind::open_trail, greeting);
  const auto request = protocol::OpenTrail::decode(protocol::payload_of(greeting));
  admit(link, caller, params::is_task_trail(request.trail));
  const std::string fingerprint = link.peer_fingerprint();
  const std::string writer =
      fmt::format("{} of {} into {}", request.group.text(), authorize(fingerprint, request.trail),
                  request.trail.text());
  recognize(caller, fingerprint, writer);
  log::info(log::Event::receiver, fmt::format("Receiving from {}.", writer));
  const std::optional<Group> task = find_task(request.trail);
  protocol::LocalOutlet outlet{request.trail, request.is_load};
  protocol::receive_trail(link, request, outlet, [&] {
    if (task) supervisor_.start(*task);
  });
}

void Receiver::take_switchover(net::Channel& link, Place caller, ByteReader greeting) {
  admit(link, caller, false);
  for (const home::Peer& peer : home::Catalog{}.peers()) {
    if (peer.fingerprint != link.peer_fingerprint() || !peer.may_switch_over) continue;
    recognize(caller, peer.fingerprint, "SWITCHOVER of " + peer.name);
    return serve_switchover_(link, greeting, peer);
  }
  throw Error{{.failed = "it has not granted SWITCHOVER to this home"}};
}

void Receiver::recognize(Place caller, const std::string& fingerprint, const std::string& writer) {
  const std::scoped_lock lock{mutex_};
  // It would not call again if its last link still worked, though we may not have noticed.
  for (const Caller& other : callers_) {
    if (other.fingerprint == fingerprint && other.writer == writer)
      shutdown(other.socket.get(), SHUT_RDWR);
  }
  caller->fingerprint = fingerprint;
  caller->writer = writer;
}

// Returns the caller's name.
std::string Receiver::authorize(const std::string& fingerprint, const trail::Name& trail) {
  home::Catalog catalog;
  const std::string failed = fmt::format("cannot write trail {} there", trail.text());
  std::string name = "this home";
  if (fingerprint != identity_.fingerprint()) {
    std::vector<home::Peer> peers = catalog.peers();
    std::erase_if(peers, [&](const home::Peer& peer) { return peer.fingerprint != fingerprint; });
    const auto peer = std::ranges::find_if(
        peers, [&](const home::Peer& each) { return covers(each.trails, trail); });
    if (peer == peers.end()) {
      throw Error{{.failed = failed,
                   .cause = peers.empty() ? "the sending home is not one of its peers"
                                          : "this peer may write only " + peers.front().trails,
                   .remedy = "Run ADD PEER name, RMTTRAIL trails on the receiving home, and pair "
                             "the sending home with its code."}};
    }
    name = peer->name;
  }
  for (const home::TrailLink& link : catalog.links()) {
    if (link.trail.remote || link.trail.name.canonical() != trail.canonical()) continue;
    throw Error{{.failed = failed,
                 .cause = fmt::format("it belongs to group {}", link.writer.text()),
                 .remedy = "Choose another name for the RMTTRAIL."}};
  }
  return name;
}

}  // namespace trailspan::manager
