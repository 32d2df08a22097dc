// Takes the connections that arrive on PORT: decides who is calling and what it may write.
#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>

#include "common/home/catalog.h"
#include "common/net/channel.h"
#include "manager/supervisor.h"

namespace trailspan::manager {

class Receiver {
 public:
  // For a peer that has been granted SWITCHOVER, with the rest of its first message.
  using ServeSwitchover = std::function<void(net::Channel&, ByteReader, const home::Peer&)>;

  Receiver(home::Catalog& catalog, Supervisor& supervisor, ServeSwitchover serve_switchover)
      : identity_{catalog.private_key()},
        supervisor_{supervisor},
        serve_switchover_{std::move(serve_switchover)} {}

  // Serves the connection on a thread of its own, which the receiver must outlive.
  void take(Descriptor socket);
  // For the calls from now on.
  void set_access_rules(std::vector<params::AccessRule> rules);
  // Cuts the links of the home with this key.
  void disconnect(const std::string& fingerprint);

 private:
  struct Caller {
    Descriptor socket;  // a second descriptor, so that another thread can cut the connection
    std::string address{};
    std::string fingerprint{};  // empty until it is admitted
    std::string writer{};       // its group and trail
  };
  using Place = std::list<Caller>::iterator;

  void serve(Descriptor socket, Place caller);
  void converse(net::Channel& link, Place caller);
  void take_switchover(net::Channel& link, Place caller, ByteReader greeting);
  void recognize(Place caller, const std::string& fingerprint, const std::string& writer);
  void admit(net::Channel& link, Place caller, bool is_task);
  std::string authorize(const std::string& fingerprint, const trail::Name& trail);

  net::Identity identity_;
  Supervisor& supervisor_;
  ServeSwitchover serve_switchover_;
  std::mutex mutex_;
  std::list<Caller> callers_;  // oldest first
  std::vector<params::AccessRule> access_rules_;
  Interval refusal_log_{1s};
};

}  // namespace trailspan::manager
