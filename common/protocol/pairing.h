// How two homes come to trust each other.
//
// The receiving home makes a code: its key's fingerprint and a secret that works once. The operator
// carries it to the sending home, which checks the fingerprint and then spends the secret to have
// its own key remembered. From then on the keys alone decide.
#pragma once

#include <string>

#include "common/home/catalog.h"
#include "common/net/channel.h"
#include "common/params/settings.h"

namespace trailspan::protocol {

// On the receiving home. An earlier peer of that name is forgotten.
std::string invite_peer(home::Catalog& catalog, home::Peer peer);
// On the sending home.
void pair_with(const params::RemoteHost& remote, const std::string& code, home::Catalog& catalog);
// On the receiving home, for a `pair` message. Returns the peer's name.
std::string accept_pairing(net::Channel& link, ByteReader in, home::Catalog& catalog);

// "host:port", as the catalog has it.
std::string address_of(const params::RemoteHost& remote);
params::RemoteHost host_at(const std::string& address);

// Throws unless the manager there is this home's own, or the one that was paired at that address.
net::Channel connect_to_paired(const params::RemoteHost& remote, home::Catalog& catalog);

}  // namespace trailspan::protocol
