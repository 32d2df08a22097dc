#include "common/net/sockets.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/host_name.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>

namespace trailspan::net {
namespace {

namespace asio = boost::asio;
using LocalAddress = asio::local::stream_protocol::endpoint;

socklen_t size_of(const LocalAddress& address) { return static_cast<socklen_t>(address.size()); }

Descriptor local_socket(int type) {
  return {socket(AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), "cannot create a socket"};
}

Descriptor bind_local(const Path& path, int type) {
  Descriptor socket = local_socket(type);
  const LocalAddress address{path.string()};
  disk().remove(path);
  if (bind(socket.get(), address.data(), size_of(address)) != 0) {
    throw file_error("create the socket", path, errno);
  }
  return socket;
}

int listen_on(std::uint16_t port) {
  using asio::ip::tcp;
  asio::io_context io;
  tcp::acceptor acceptor{io};
  boost::system::error_code without_ipv6;
  if (acceptor.open(tcp::v6(), without_ipv6)) {
    acceptor.open(tcp::v4());
  } else {
    acceptor.set_option(asio::ip::v6_only{false});
  }
  acceptor.set_option(tcp::acceptor::reuse_address{true});
  acceptor.bind({without_ipv6 ? tcp::v4() : tcp::v6(), port});
  acceptor.listen();
  acceptor.native_non_blocking(true);
  return acceptor.release();
}

bool is_own_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == geteuid();
}

}  // namespace

Listener::Listener(std::uint16_t port) {
  try {
    socket_ = {listen_on(port), {}};
  } catch (const boost::system::system_error& error) {
    throw Error{{.failed = fmt::format("cannot listen on port {}", port),
                 .cause = error.code().message(),
                 .remedy = "Stop the program that has it, or set another PORT in dirprm/mgr.prm."}};
  }
}

Listener::Listener(const Path& path) : socket_{bind_local(path, SOCK_STREAM)}, local_{true} {
  if (listen(socket_.get(), SOMAXCONN) != 0) throw file_error("listen on", path, errno);
}

std::optional<Descriptor> Listener::accept() {
  const int number = accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  if (number < 0) return std::nullopt;
  Descriptor connection{number, {}};
  if (local_ && !is_own_user(connection)) return std::nullopt;
  return connection;
}

std::string remote_address(const Descriptor& socket) {
  asio::ip::tcp::endpoint peer;
  auto size = static_cast<socklen_t>(peer.capacity());
  if (getpeername(socket.get(), peer.data(), &size) != 0) return {};
  const asio::ip::address address = peer.address();
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address.to_string();
  return make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

std::string host_name() { return asio::ip::host_name(); }

std::optional<Descriptor> connect_local(const Path& path) {
  Descriptor socket = local_socket(SOCK_STREAM);
  const LocalAddress address{path.string()};
  if (connect(socket.get(), address.data(), size_of(address)) == 0) return socket;
  if (errno == ENOENT || errno == ECONNREFUSED) return std::nullopt;
  throw file_error("connect to", path, errno);
}

Mailbox::Mailbox(const Path& path) : socket_{bind_local(path, SOCK_DGRAM)} {}

void Mailbox::post(const Path& path, std::string_view note) {
  const LocalAddress address{path.string()};
  sendto(local_socket(SOCK_DGRAM).get(), note.data(), note.size(), 0, address.data(),
         size_of(address));
}

std::optional<std::string> Mailbox::take() {
  std::array<char, kLargestNote> note;
  const ssize_t size = recv(socket_.get(), note.data(), note.size(), 0);
  if (size < 0) return std::nullopt;
  return std::string{note.data(), static_cast<std::size_t>(size)};
}

}  // namespace trailspan::net
