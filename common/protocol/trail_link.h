// Both ends of the link that carries a trail to another home's manager.
//
// The writer's calls on its Store travel down the link and are made on the receiver's files. So
// the receiver says where to resume, and a sync returns only once its disk has the bytes.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "common/home/catalog.h"
#include "common/net/channel.h"
#include "common/params/settings.h"
#include "common/protocol/outlet.h"

namespace trailspan::protocol {

// The first message from a writer.
struct OpenTrail {
  GroupName group{};
  trail::Name trail{};
  Duration timeout{};
  bool is_load = false;

  [[nodiscard]] std::string encode() const;
  static OpenTrail decode(ByteReader in);
};

std::unique_ptr<Outlet> connect_outlet(const params::RemoteHost& remote, const OpenTrail& request,
                                       home::Catalog& catalog);

// The same over a link that is open already.
std::unique_ptr<Outlet> open_outlet(net::Channel link, const params::RemoteHost& remote,
                                    const OpenTrail& request);

// Answers an OpenTrail that was allowed, and serves the link until it breaks, which throws. It
// calls `opened` once the trail is ready for readers.
[[noreturn]] void receive_trail(net::Channel& link, const OpenTrail& request, Outlet& outlet,
                                const std::function<void()>& opened);

}  // namespace trailspan::protocol
