// A TCP relay on loopback that can fail as networks do.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <optional>
#include <thread>

#include "common/base/descriptor.h"
#include "tests/support/system.h"

namespace trailspan::test {

class Proxy {
 public:
  // Bytes take `delay` in each direction.
  explicit Proxy(std::uint16_t destination, Duration delay = {});

  [[nodiscard]] std::uint16_t port() const { return port_; }
  // The connections that are open now stay open, and never pass another byte. New ones work.
  void stall() { stalled_below_ = accepted_.load(); }
  // Loses what the server sends from now on, until the next connection.
  void drop_answers() { deaf_below_ = accepted_.load(); }
  // Closes the connections that are open now.
  void cut() { cut_below_ = accepted_.load(); }

  // Closes the connection that takes the server past so many more bytes.
  void cut_after(std::int64_t bytes) { bytes_until_cut_ = bytes; }
  [[nodiscard]] std::uint64_t bytes_to_server() const { return bytes_to_server_; }
  [[nodiscard]] int connections() const { return accepted_; }

 private:
  void accept_connections(const std::stop_token& stop);
  bool is_cut_by(std::size_t from, std::int64_t bytes);
  std::optional<std::string> receive(int socket, std::size_t from, int number);
  void relay(const std::stop_token& stop, Descriptor client, int number);

  std::uint16_t destination_;
  Duration delay_;
  std::uint16_t port_ = free_port();
  Descriptor listener_;
  std::atomic<int> accepted_ = 0;
  std::atomic<int> stalled_below_ = 0;
  std::atomic<int> deaf_below_ = 0;
  std::atomic<int> cut_below_ = 0;
  std::atomic<std::uint64_t> bytes_to_server_ = 0;
  std::atomic<std::int64_t> bytes_until_cut_ = 0;
  std::list<std::jthread> relays_;
  std::jthread acceptor_;
};

// Invalid if nothing listens there.
Descriptor connect_to(std::uint16_t port);
Descriptor listen_on(std::uint16_t port);

}  // namespace trailspan::test
