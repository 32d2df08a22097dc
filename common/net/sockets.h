// The sockets that processes listen on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/descriptor.h"
#include "common/base/files.h"

namespace trailspan::net {

class Listener {
 public:
  // On every interface.
  explicit Listener(std::uint16_t port);
  // Replaces whatever is at `path`, so the caller must hold the lock that goes with it.
  explicit Listener(const Path& path);

  // Never waits. A local socket admits only this user.
  std::optional<Descriptor> accept();
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
  bool local_ = false;
};

std::string host_name();
// The IP address at the other end of a TCP socket. One of IPv4 is in its dotted form.
std::string remote_address(const Descriptor& socket);

// Nothing if nobody listens there.
std::optional<Descriptor> connect_local(const Path& path);

inline constexpr std::size_t kLargestNote = 65'536;

// Short notes to a process in this home. One that finds nobody there, or a full box, is dropped.
class Mailbox {
 public:
  explicit Mailbox(const Path& path);
  static void post(const Path& path, std::string_view note);

  std::optional<std::string> take();
  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
};

}  // namespace trailspan::net
