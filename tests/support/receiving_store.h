// The receiving end of a link, on any file system and with no home around it.
#pragma once

#include <sys/socket.h>

#include <array>

#include "common/protocol/trail_link.h"

namespace trailspan::test {

class ReceivingStore final : public protocol::Outlet {
 public:
  ReceivingStore(FileSystem& files, const trail::Name& trail) : store_{files, trail} {}

  trail::Store& store() override { return store_; }
  std::vector<UpstreamRequest> take_requests() override { return {}; }
  [[nodiscard]] int descriptor() const override { return -1; }

 private:
  trail::LocalStore store_;
};

inline std::array<Descriptor, 2> socket_pair() {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {Descriptor{ends[0], "socketpair"}, Descriptor{ends[1], "socketpair"}};
}

}  // namespace trailspan::test
