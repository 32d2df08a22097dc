#include "common/protocol/pairing.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "common/protocol/messages.h"

namespace trailspan::protocol {
namespace {

// In hexadecimal digits, 128 bits each.
constexpr std::size_t kFingerprintPart = 32;
constexpr std::size_t kSecretPart = 32;

}  // namespace

std::string address_of(const params::RemoteHost& remote) {
  return fmt::format("{}:{}", remote.host, remote.port);
}

params::RemoteHost host_at(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  return {address.substr(0, colon),
          static_cast<std::uint16_t>(parse_number(address.substr(colon + 1)).value())};
}

std::string invite_peer(home::Catalog& catalog, home::Peer peer) {
  const std::string secret = to_hex(random_bytes(kSecretPart / 2));
  peer.secret_hash = net::digest(secret);
  catalog.save(peer);
  return net::Identity{catalog.private_key()}.fingerprint().substr(0, kFingerprintPart) + secret;
}

void pair_with(const params::RemoteHost& remote, const std::string& code, home::Catalog& catalog) {
  const net::Identity identity{catalog.private_key()};
  net::Channel link = net::Channel::connect(remote.host, remote.port, identity, remote.timeout);
  if (code.size() != kFingerprintPart + kSecretPart ||
      !link.peer_fingerprint().starts_with(to_lower(code.substr(0, kFingerprintPart)))) {
    throw Error{{.failed = fmt::format("cannot pair with {}", link.peer()),
                 .cause = "this code is not one of its own",
                 .remedy = "Check the host and port, and copy the whole code from its ADD PEER."}};
  }
  std::string payload = versioned();
  ByteWriter{payload}.blob(to_lower(code.substr(kFingerprintPart)));
  send(link, Kind::pair, payload);
  await_done(link);
  catalog.save_receiver(address_of(remote), link.peer_fingerprint());
}

std::string accept_pairing(net::Channel& link, ByteReader in, home::Catalog& catalog) {
  check_version(in);
  const auto name = catalog.pair(net::digest(in.blob()), link.peer_fingerprint());
  if (!name) {
    throw Error{{.failed = "cannot pair",
                 .cause = "the code is wrong, or has been used",
                 .remedy = "Run ADD PEER on the receiving home for a new one."}};
  }
  send(link, Kind::done);
  return *name;
}

net::Channel connect_to_paired(const params::RemoteHost& remote, home::Catalog& catalog) {
  const net::Identity identity{catalog.private_key()};
  net::Channel link = net::Channel::connect(remote.host, remote.port, identity, remote.timeout);
  const std::string fingerprint = link.peer_fingerprint();
  const std::optional<std::string> paired = catalog.receiver(address_of(remote));
  if (fingerprint == identity.fingerprint() || fingerprint == paired) return link;
  throw Error{{.failed = fmt::format("cannot send to {}", link.peer()),
               .cause = paired ? "its key is not the one that this home was paired with"
                               : "this home is not paired with it",
               .remedy = fmt::format("Run ADD PEER name in that home, then here: PAIR RMTHOST {}, "
                                     "MGRPORT {}, CODE code.",
                                     remote.host, remote.port)}};
}

}  // namespace trailspan::protocol
