// A connection that carries whole messages, over TLS or over a socket in the home.
//
// No call waits longer than the channel's timeout. Any failure throws an Error that may be retried,
// and the channel is then spent. Only one thread may use it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/bytes.h"
#include "common/base/descriptor.h"
#include "common/net/identity.h"

namespace trailspan::net {

inline constexpr std::size_t kLargestMessage = kMegabyte;

struct Message {
  std::uint8_t kind = 0;
  std::string payload{};
};

class Channel {
 public:
  static Channel connect(const std::string& host, std::uint16_t port, const Identity& identity,
                         Duration timeout);
  static Channel accept(Descriptor socket, const Identity& identity, Duration timeout);
  // `peer` names the other side in errors.
  static Channel local(Descriptor socket, std::string peer, Duration timeout);

  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;
  ~Channel();

  void send(std::uint8_t kind, std::string_view payload);
  Message receive();
  // Never waits. Once it has returned nothing, descriptor() turns readable when there is more.
  std::optional<Message> poll();

  void set_timeout(Duration timeout);
  [[nodiscard]] int descriptor() const;
  [[nodiscard]] const std::string& peer() const;
  [[nodiscard]] std::string peer_fingerprint() const;

 private:
  class Stream;
  explicit Channel(std::unique_ptr<Stream> stream);

  std::unique_ptr<Stream> stream_;
};

}  // namespace trailspan::net
