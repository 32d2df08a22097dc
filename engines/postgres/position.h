// A place in a PostgreSQL server's log, together with the history that it belongs to.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "common/model/record.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// The server counts its times in microseconds from the year 2000.
inline constexpr Timestamp kEpoch{946'684'800s};

enum class Lsn : std::uint64_t {};

Lsn parse_lsn(std::string_view text);
// With leading zeros, so that the text sorts like the number. The server reads it too.
std::string to_text(Lsn lsn);

inline Lsn operator+(Lsn lsn, std::uint64_t bytes) {
  return Lsn{static_cast<std::uint64_t>(lsn) + bytes};
}
// Zero if `to` is not later.
inline std::uint64_t bytes_between(Lsn from, Lsn to) {
  return to > from ? static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from) : 0;
}

// A commit record. Its time tells it from another that a restored server wrote in the same place.
struct CommitStamp {
  Lsn lsn{};
  std::int64_t time = 0;

  bool operator==(const CommitStamp&) const = default;
};

struct Position {
  std::int64_t system = 0;
  std::uint32_t timeline = 0;
  Lsn lsn{};                  // every commit record that starts before it has been dealt with
  CommitStamp last_commit{};  // the last of them that the server sent us; zero before the first

  [[nodiscard]] SourcePosition encode() const;
  static Position decode(const SourcePosition& position);
};

// The server's identity, and the end of its flushed log.
Position current_position(Connection& connection);

// Throws unless the server's log, which is now at `current`, contains `saved`.
void check_history(Connection& connection, const Position& saved, const Position& current);

// See Begin::site.
std::string site_of(Connection& connection);

// For every case in which the changes after our position cannot be had from this server.
Error broken_history(const Connection& connection, std::string cause);

// Commits a message that comes out of every slot as a Marker, and waits until it is flushed.
void emit_marker(Connection& connection, Marker marker);
inline constexpr std::string_view kMarkerPrefix = "trailspan.marker";

}  // namespace trailspan::postgres
