#include "common/net/channel.h"

#include <fmt/core.h>

#include <utility>

#include <boost/asio/connect.hpp>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>

#include "common/base/error.h"
#include "common/base/stop.h"

namespace trailspan::net {
namespace asio = boost::asio;
using boost::system::error_code;

// A message is its payload's length in four bytes, its kind in one, and the payload.
class Channel::Stream {
 public:
  Stream(std::string peer_name, Duration limit) : peer{std::move(peer_name)}, timeout{limit} {}

  void adopt(Descriptor connected) {
    // The protocol matters only for opening a socket, and this one is open.
    socket.assign({AF_UNSPEC, 0}, connected.release());
  }

  void connect(const std::string& host, std::uint16_t port) {
    const auto addresses =
        asio::ip::tcp::resolver{io_}.resolve(host, std::to_string(port), failure_);
    check();
    for (const auto& address : addresses) {
      socket = Socket{io_};
      failure_ = {};
      socket.async_connect(address.endpoint(), finish());
      await([&] { return !busy_; });
      if (!failure_) break;
    }
    check();
  }

  void start_tls(const Identity& identity, asio::ssl::stream_base::handshake_type side) {
    failure_ = socket.set_option(asio::ip::tcp::no_delay{true}, failure_);
    asio::ssl::context context{asio::ssl::context::tls};
    identity.configure(context.native_handle());
    tls.emplace(socket, context).async_handshake(side, finish());
    await([&] { return !busy_; });
    check();
  }

  void send(std::uint8_t kind, std::string_view payload) {
    ENSURE(payload.size() <= kLargestMessage);
    outgoing_.clear();
    ByteWriter{outgoing_}
        .fixed(static_cast<std::uint32_t>(payload.size()))
        .fixed(kind)
        .raw(payload);
    on_stream([&](auto& stream) { asio::async_write(stream, asio::buffer(outgoing_), finish()); });
    await([&] { return !busy_; });
    check();
  }

  std::optional<Message> receive(bool wait) {
    if (!std::exchange(reading_, true)) read_header();
    if (wait) {
      await([&] { return arrived_ || failure_; });
    } else {
      io_.restart();
      io_.poll();
    }
    if (!arrived_) {
      check();
      return std::nullopt;
    }
    arrived_ = reading_ = false;
    return std::move(incoming_);
  }

 private:
  using Socket = asio::generic::stream_protocol::socket;
  // One type for every completion, so that Asio's templates are compiled once.
  using Handler = std::function<void(error_code, std::size_t)>;

  struct Finish {
    Stream* stream;
    void operator()(error_code error, std::size_t /*size*/ = 0) const {
      stream->busy_ = false;
      if (error) stream->failure_ = error;
    }
  };

  Finish finish() {
    busy_ = true;
    return {this};
  }

  template <typename Operation>
  void on_stream(Operation operation) {
    tls ? operation(*tls) : operation(socket);
  }

  void read(std::string& into, void (Stream::*then)()) {
    const Handler handler = [this, then](error_code error, std::size_t /*size*/) {
      if (error) {
        failure_ = error;
      } else {
        (this->*then)();
      }
    };
    on_stream([&](auto& stream) { asio::async_read(stream, asio::buffer(into), handler); });
  }

  void read_header() { read(header_, &Stream::read_payload); }

  void read_payload() {
    ByteReader in{header_, "a message"};
    const std::size_t size = in.fixed<std::uint32_t>();
    if (size > kLargestMessage) {
      failure_ = asio::error::message_size;
      return;
    }
    incoming_ = {in.fixed<std::uint8_t>(), std::string(size, '\0')};
    read(incoming_.payload, &Stream::arrive);
  }

  void arrive() { arrived_ = true; }

  void await(const std::function<bool()>& done) {
    const Instant deadline = now() + timeout;
    while (!done()) {
      io_.restart();
      if (io_.run_one_for(std::min<Duration>(time_until(deadline), 1s)) == 0) {
        throw_if_stop_requested();
      }
      if (!done() && now() >= deadline) {
        throw lost(fmt::format("nothing came for {} seconds", timeout / 1s));
      }
    }
  }

  void check() const {
    if (!failure_) return;
    const bool closed =
        failure_ == asio::error::eof || failure_ == asio::ssl::error::stream_truncated;
    throw lost(closed ? "it closed the connection" : failure_.message());
  }

  [[nodiscard]] Error lost(std::string cause) const {
    return Error{Recovery::retry,
                 {.failed = fmt::format("no contact with {}", peer),
                  .cause = std::move(cause),
                  .remedy = "Check that it is running and can be reached."}};
  }

  std::string header_ = std::string(5, '\0');
  Message incoming_;
  std::string outgoing_;
  bool reading_ = false;
  bool arrived_ = false;
  bool busy_ = false;  // connecting, shaking hands or writing
  error_code failure_;
  asio::io_context io_{1};

 public:
  std::string peer;
  Duration timeout;
  Socket socket{io_};
  std::optional<asio::ssl::stream<Socket&>> tls;
};

Channel Channel::connect(const std::string& host, std::uint16_t port, const Identity& identity,
                         Duration timeout) {
  auto stream = std::make_unique<Stream>(fmt::format("the manager at {}:{}", host, port), timeout);
  stream->connect(host, port);
  stream->start_tls(identity, asio::ssl::stream_base::client);
  return Channel{std::move(stream)};
}

Channel Channel::accept(Descriptor socket, const Identity& identity, Duration timeout) {
  asio::ip::tcp::endpoint from;
  auto size = static_cast<socklen_t>(from.capacity());
  getpeername(socket.get(), from.data(), &size);
  Channel channel = local(std::move(socket), from.address().to_string(), timeout);
  channel.stream_->start_tls(identity, asio::ssl::stream_base::server);
  return channel;
}

Channel Channel::local(Descriptor socket, std::string peer, Duration timeout) {
  auto stream = std::make_unique<Stream>(std::move(peer), timeout);
  stream->adopt(std::move(socket));
  return Channel{std::move(stream)};
}

Channel::Channel(std::unique_ptr<Stream> stream) : stream_{std::move(stream)} {}
Channel::Channel(Channel&& other) noexcept = default;
Channel& Channel::operator=(Channel&& other) noexcept = default;
Channel::~Channel() = default;

void Channel::send(std::uint8_t kind, std::string_view payload) { stream_->send(kind, payload); }
Message Channel::receive() { return stream_->receive(true).value(); }
std::optional<Message> Channel::poll() { return stream_->receive(false); }
void Channel::set_timeout(Duration timeout) { stream_->timeout = timeout; }
int Channel::descriptor() const { return stream_->socket.native_handle(); }
const std::string& Channel::peer() const { return stream_->peer; }

std::string Channel::peer_fingerprint() const {
  return net::peer_fingerprint(stream_->tls.value().native_handle());
}

}  // namespace trailspan::net
