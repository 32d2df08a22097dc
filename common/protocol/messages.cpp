#include "common/protocol/messages.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::protocol {
namespace {

constexpr std::size_t kLongestFailure = 16 * kKilobyte;
constexpr std::uint8_t kMarkerRequest = 1;

}  // namespace

void send_failure(net::Channel& channel, const Error& error) {
  std::string payload;
  ByteWriter{payload}
      .fixed(error.recovery())
      .blob(std::string_view{error.what()}.substr(0, kLongestFailure));
  send(channel, Kind::failure, payload);
}

void expect(Kind kind, const net::Message& message) {
  if (kind_of(message) == kind) return;
  ByteReader in = payload_of(message);
  if (kind_of(message) != Kind::failure) {
    in.malformed(fmt::format("one of kind {} was not expected", message.kind));
  }
  const Recovery recovery = std::min(in.fixed<Recovery>(), Recovery::needs_operator);
  throw Error{recovery, {.failed = in.text()}};
}

std::string await_done(net::Channel& channel) {
  net::Message message = channel.receive();
  expect(Kind::done, message);
  return std::move(message.payload);
}

std::string versioned() {
  std::string payload;
  ByteWriter{payload}.fixed(kVersion);
  return payload;
}

void check_version(ByteReader& in) {
  if (const auto version = in.fixed<std::uint16_t>(); version != kVersion) {
    throw Error{
        {.failed = fmt::format("one side speaks protocol {} and the other {}", version, kVersion),
         .remedy = "Run the same release of Trailspan on both."}};
  }
}

std::string encode_request(const UpstreamRequest& request) {
  std::string bytes;
  std::visit([&](Marker marker) { ByteWriter{bytes}.fixed(kMarkerRequest).fixed(marker); },
             request);
  return bytes;
}

UpstreamRequest decode_request(std::string_view bytes) {
  ByteReader in{bytes, "a request from downstream"};
  if (in.fixed<std::uint8_t>() != kMarkerRequest) in.malformed("it is of an unknown kind");
  return in.fixed<Marker>();
}

}  // namespace trailspan::protocol
