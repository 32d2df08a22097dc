// What the processes say to each other. See docs/architecture.md.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/base/error.h"
#include "common/model/record.h"
#include "common/net/channel.h"

namespace trailspan::protocol {

// The first message of a connection begins with it.
inline constexpr std::uint16_t kVersion = 1;

enum class Kind : std::uint8_t {
  failure = 0,  // may stand in place of any answer
  done = 1,

  // From a trail's writer to the manager that receives it, and back.
  open_trail = 10,
  pair = 11,
  start_file = 12,
  data = 13,
  compressed_data = 14,
  sync = 15,
  ping = 16,
  upstream_request = 17,

  // From the manager that runs a SWITCHOVER to that of the live side.
  switch_over = 20,

  // From ggsci to the manager, and back.
  command = 30,
  output_line = 31,
  output_part = 32,  // the start of a line that is too long for one message

  // From the manager to a group's process, and back.
  publish_status = 40,
  find_marker = 41,
  get_statistics = 42,
  statistics_line = 43,
  mark = 44,
  roll_over = 45,
  write_report = 46,
};

inline Kind kind_of(const net::Message& message) { return static_cast<Kind>(message.kind); }
inline ByteReader payload_of(const net::Message& message) { return {message.payload, "a message"}; }

inline void send(net::Channel& channel, Kind kind, std::string_view payload = {}) {
  channel.send(static_cast<std::uint8_t>(kind), payload);
}
void send_failure(net::Channel& channel, const Error& error);

// Throws the other side's Error if the message is one, or our own if it is not of that kind.
void expect(Kind kind, const net::Message& message);
// The payload of the next message, which must be `done`.
std::string await_done(net::Channel& channel);

// A payload that begins with our version.
std::string versioned();
void check_version(ByteReader& in);

std::string encode_request(const UpstreamRequest& request);
UpstreamRequest decode_request(std::string_view bytes);

}  // namespace trailspan::protocol
