#include "tests/support/proxy.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <deque>
#include <stdexcept>

namespace trailspan::test {
namespace {

constexpr Duration kPause = 10ms;

struct Loopback {
  explicit Loopback(std::uint16_t port)
      : address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}} {
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  [[nodiscard]] const sockaddr* generic() const {
    return reinterpret_cast<const sockaddr*>(&address);
  }

  sockaddr_in address;
  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket"};
};

// Bytes that are on their way.
struct Parcel {
  Instant due;
  int to;
  std::string bytes;
};

// False if an end has gone.
bool deliver_due(std::deque<Parcel>& parcels) {
  for (; !parcels.empty() && parcels.front().due <= now(); parcels.pop_front()) {
    const auto& [due, to, bytes] = parcels.front();
    if (send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) return false;
  }
  return true;
}

}  // namespace

Descriptor connect_to(std::uint16_t port) {
  Loopback end{port};
  if (connect(end.socket.get(), end.generic(), sizeof end.address) != 0) return {};
  return std::move(end.socket);
}

Descriptor listen_on(std::uint16_t port) {
  Loopback end{port};
  if (bind(end.socket.get(), end.generic(), sizeof end.address) != 0 ||
      listen(end.socket.get(), SOMAXCONN) != 0) {
    throw std::runtime_error{"cannot listen"};
  }
  return std::move(end.socket);
}

Proxy::Proxy(std::uint16_t destination, Duration delay)
    : destination_{destination},
      delay_{delay},
      listener_{listen_on(port_)},
      acceptor_{[this](const std::stop_token& stop) { accept_connections(stop); }} {}

void Proxy::accept_connections(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    if (!wait_readable(listener_.get(), kPause)) continue;
    Descriptor client{accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"};
    relays_.emplace_back([this](const std::stop_token& token, Descriptor socket,
                                int number) { relay(token, std::move(socket), number); },
                         std::move(client), accepted_++);
  }
}

bool Proxy::is_cut_by(std::size_t from, std::int64_t bytes) {
  return from == 1 && bytes_until_cut_ > 0 && bytes_until_cut_.fetch_sub(bytes) <= bytes;
}

// What is to be passed on. Nothing if the connection is over.
std::optional<std::string> Proxy::receive(int socket, std::size_t from, int number) {
  std::array<char, 65536> buffer{};
  const ssize_t size = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size == 0 || (size < 0 && errno != EAGAIN)) return std::nullopt;
  if (size < 0 || (from == 1 && number < deaf_below_)) return "";
  if (from == 0) bytes_to_server_ += static_cast<std::uint64_t>(size);
  if (is_cut_by(from, size)) return std::nullopt;
  return std::string{buffer.data(), static_cast<std::size_t>(size)};
}

void Proxy::relay(const std::stop_token& stop, Descriptor client, int number) {
  const Descriptor server = connect_to(destination_);
  const std::array ends{client.get(), server.get()};
  std::deque<Parcel> parcels;
  while (server.get() >= 0 && deliver_due(parcels) && !stop.stop_requested() &&
         number >= cut_below_) {
    if (number < stalled_below_) {
      std::this_thread::sleep_for(kPause);
      continue;
    }
    wait_readable(ends, parcels.empty() ? kPause : time_until(parcels.front().due));
    for (std::size_t from = 0; from < 2 && number >= stalled_below_; ++from) {
      const std::optional<std::string> bytes = receive(ends.at(from), from, number);
      if (bytes && !bytes->empty()) parcels.push_back({now() + delay_, ends.at(1 - from), *bytes});
      // What is on its way still arrives before the end does.
      if (!bytes && !parcels.empty()) std::this_thread::sleep_until(parcels.back().due);
      if (!deliver_due(parcels) || !bytes) return;
    }
  }
}

}  // namespace trailspan::test
