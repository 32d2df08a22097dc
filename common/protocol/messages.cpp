#include "common/protocol/messages.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::protocol {
namespace {

constexpr std::size_t kLongestFailure = 16 * kKilobyte;
enum class RequestKind : std::uint8_t { marker = 1, open = 2, ask = 3, close = 4 };

AskSnapshot decode_questions(ByteReader& in) {
  AskSnapshot ask{in.fixed<SnapshotId>()};
  while (!in.empty()) {
    const Question& question = ask.questions.emplace_back(
        Question{in.fixed<Question::Kind>(), {in.text(), in.text()}, in.text()});
    if (question.kind < Question::Kind::rows || question.kind > Question::Kind::every_row)
      in.malformed("a question is of an unknown kind");
  }
  return ask;
}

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
  ByteWriter out{bytes};
  std::visit(
      Overloaded{[&](Marker marker) { out.fixed(RequestKind::marker).fixed(marker); },
                 [&](OpenSnapshot open) { out.fixed(RequestKind::open).fixed(open.ticket); },
                 [&](const AskSnapshot& ask) {
                   out.fixed(RequestKind::ask).fixed(ask.snapshot);
                   for (const auto& [kind, table, scope] : ask.questions)
                     out.fixed(kind).blob(table.schema).blob(table.name).blob(scope);
                 },
                 [&](CloseSnapshot close) { out.fixed(RequestKind::close).fixed(close.snapshot); }},
      request);
  return bytes;
}

UpstreamRequest decode_request(std::string_view bytes) {
  ByteReader in{bytes, "a request from downstream"};
  switch (in.fixed<RequestKind>()) {
    case RequestKind::marker:
      return in.fixed<Marker>();
    case RequestKind::open:
      return OpenSnapshot{in.fixed<Ticket>()};
    case RequestKind::ask:
      return decode_questions(in);
    case RequestKind::close:
      return CloseSnapshot{in.fixed<SnapshotId>()};
  }
  in.malformed("it is of an unknown kind");
}

}  // namespace trailspan::protocol
