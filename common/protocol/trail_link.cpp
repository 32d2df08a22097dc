#include "common/protocol/trail_link.h"

#include <fmt/core.h>
#include <zstd.h>

#include <algorithm>
#include <array>

#include "common/base/stop.h"
#include "common/protocol/messages.h"
#include "common/protocol/pairing.h"

namespace trailspan::protocol {
namespace {

constexpr std::size_t kChunkSize = 256 * kKilobyte;
constexpr int kCompressionLevel = 1;

std::string encode_tail(const std::optional<trail::Tail>& tail) {
  std::string bytes;
  if (!tail) return bytes;
  tail->head.encode(ByteWriter{bytes});
  ByteWriter{bytes}.fixed(tail->producer).blob(tail->source.bytes);
  return bytes;
}

std::optional<trail::Tail> decode_tail(std::string_view bytes) {
  if (bytes.empty()) return std::nullopt;
  ByteReader in{bytes, "a remote trail's position"};
  return trail::Tail{trail::Head::decode(in), in.fixed<trail::ProducerId>(), {in.text()}};
}

std::string compress(std::string_view chunk) {
  std::string packed(ZSTD_compressBound(chunk.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), chunk.data(), chunk.size(), kCompressionLevel);
  ENSURE(ZSTD_isError(size) == 0);
  packed.resize(size);
  return packed;
}

std::string decompress(const ByteReader& in) {
  const std::string_view packed = in.rest();
  std::string chunk(
      std::min<std::uint64_t>(ZSTD_getFrameContentSize(packed.data(), packed.size()), kChunkSize),
      '\0');
  if (ZSTD_decompress(chunk.data(), chunk.size(), packed.data(), packed.size()) != chunk.size()) {
    in.malformed("it cannot be decompressed");
  }
  return chunk;
}

class RemoteOutlet final : public Outlet, private trail::Store {
 public:
  RemoteOutlet(net::Channel link, const params::RemoteHost& remote, const OpenTrail& request)
      : link_{std::move(link)},
        compress_{remote.compress},
        ping_interval_{remote.timeout / 4},
        tail_{decode_tail(ask(Kind::open_trail, request.encode()))} {}

  trail::Store& store() override { return *this; }

  std::vector<UpstreamRequest> take_requests() override {
    // An answer that does not come in time throws, which is how a dead link is found while idle.
    if (now() - last_answer_ >= ping_interval_) ask(Kind::ping);
    drain();
    return std::exchange(requests_, {});
  }

  [[nodiscard]] int descriptor() const override { return link_.descriptor(); }

 private:
  std::optional<trail::Tail> recover() override { return tail_; }

  void start_file(trail::FileNumber number) override {
    std::string payload;
    ByteWriter{payload}.fixed(number);
    ask(Kind::start_file, payload);
  }

  void append(std::string_view bytes) override {
    for (std::size_t done = 0; done < bytes.size(); done += kChunkSize) {
      const std::string_view chunk = bytes.substr(done, kChunkSize);
      compress_ ? send(link_, Kind::compressed_data, compress(chunk))
                : send(link_, Kind::data, chunk);
      if (chunk.size() > kChunkSize / 2) drain();  // notice a refusal before sending much more
    }
  }

  void sync(const trail::Head& head) override {
    std::string payload;
    head.encode(ByteWriter{payload});
    ask(Kind::sync, payload);
  }

  std::string ask(Kind kind, std::string_view payload = {}) {
    send(link_, kind, payload);
    while (true) {
      net::Message message = link_.receive();
      if (kind_of(message) != Kind::done) {
        take_unasked(message);
        continue;
      }
      last_answer_ = now();
      return std::move(message.payload);
    }
  }

  void drain() {
    while (const auto message = link_.poll()) take_unasked(*message);
  }

  void take_unasked(const net::Message& message) {
    try {
      expect(Kind::upstream_request, message);
    } catch (Error& error) {
      error.add_context(link_.peer());
      throw;
    }
    requests_.push_back(decode_request(message.payload));
  }

  net::Channel link_;
  bool compress_;
  Duration ping_interval_;
  Instant last_answer_;
  std::vector<UpstreamRequest> requests_;
  std::optional<trail::Tail> tail_;
};

void perform(const net::Message& message, trail::Store& store, net::Channel& link) {
  ByteReader in = payload_of(message);
  switch (kind_of(message)) {
    case Kind::data:
      store.append(in.rest());
      return;
    case Kind::compressed_data:
      store.append(decompress(in));
      return;
    case Kind::start_file:
      store.start_file(in.fixed<trail::FileNumber>());
      break;
    case Kind::sync:
      store.sync(trail::Head::decode(in));
      break;
    default:
      expect(Kind::ping, message);
  }
  send(link, Kind::done);
}

}  // namespace

std::string OpenTrail::encode() const {
  std::string payload = versioned();
  ByteWriter{payload}
      .blob(group.text())
      .blob(trail.text())
      .fixed(static_cast<std::uint16_t>(timeout / 1s))
      .flag(is_load);
  return payload;
}

OpenTrail OpenTrail::decode(ByteReader in) {
  check_version(in);
  return {GroupName{in.blob()}, trail::Name{in.text()}, in.fixed<std::uint16_t>() * 1s, in.flag()};
}

std::unique_ptr<Outlet> connect_outlet(const params::RemoteHost& remote, const OpenTrail& request,
                                       home::Catalog& catalog) {
  return open_outlet(connect_to_paired(remote, catalog), remote, request);
}

std::unique_ptr<Outlet> open_outlet(net::Channel link, const params::RemoteHost& remote,
                                    const OpenTrail& request) {
  return std::make_unique<RemoteOutlet>(std::move(link), remote, request);
}

void receive_trail(net::Channel& link, const OpenTrail& request, Outlet& outlet,
                   const std::function<void()>& opened) {
  link.set_timeout(request.timeout);
  send(link, Kind::done, encode_tail(outlet.store().recover()));
  opened();
  while (true) {
    for (const UpstreamRequest& each : outlet.take_requests()) {
      send(link, Kind::upstream_request, encode_request(each));
    }
    if (const auto message = link.poll()) {
      perform(*message, outlet.store(), link);
    } else if (!wait_readable(std::array{link.descriptor(), outlet.descriptor()},
                              request.timeout)) {
      throw_if_stop_requested();
      throw Error{Recovery::retry,
                  {.failed = fmt::format("no contact with {}", link.peer()),
                   .cause = fmt::format("nothing came for {} seconds", request.timeout / 1s)}};
    }
  }
}

}  // namespace trailspan::protocol
