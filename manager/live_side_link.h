// Both ends of the link over which SWITCHOVER reaches a live side in another home.
//
// If the link is lost before the extract is retired, the live side backs out by itself. That is
// safe, since the other database takes no writes until then.
#pragma once

#include "manager/live_side.h"

namespace trailspan::manager {

struct RemoteSide {
  std::unique_ptr<LiveSide> side;
  params::RemoteHost host;
};

// Asks the homes that this one is paired with both ways, and with SWITCHOVER granted. Throws unless
// one of them feeds the trail.
RemoteSide find_remote_side(const Command& command, trail::TrailId trail, const GroupName& subject);

// Answers the caller's first message, and then its steps, until the link ends.
void serve_live_side(const Command& command, ByteReader greeting, const home::Peer& peer);

}  // namespace trailspan::manager
