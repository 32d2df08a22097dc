#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "common/base/bytes.h"
#include "common/trail/name.h"

namespace trailspan::trail {

// Drawn at random when a trail is created, so that a new trail under an old name is noticed.
enum class TrailId : std::uint64_t {};

// A byte of a trail: the file's sequence number and the RBA.
struct Location {
  FileNumber file = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const Location&) const = default;
};

// The place just after a commit, or the trail's beginning. The checksum is that of the frame that
// ends there, which tells this history from another that was written after a restore.
struct Position {
  TrailId trail{};
  Location location{};
  std::uint64_t checksum = 0;

  bool operator==(const Position&) const = default;

  void encode(ByteWriter out) const {
    out.fixed(trail).fixed(location.file).fixed(location.offset).fixed(checksum);
  }
  static Position decode(ByteReader& in) {
    return {.trail = in.fixed<TrailId>(),
            .location = {.file = in.fixed<FileNumber>(), .offset = in.fixed<std::uint64_t>()},
            .checksum = in.fixed<std::uint64_t>()};
  }

  [[nodiscard]] std::string to_bytes() const {
    std::string bytes;
    encode(ByteWriter{bytes});
    return bytes;
  }
  static Position from_bytes(std::string_view bytes) {
    ByteReader in{bytes, "a trail position"};
    return decode(in);
  }
};

inline std::optional<Position> earlier(const std::optional<Position>& a,
                                       const std::optional<Position>& b) {
  return !a || (b && b->location < a->location) ? b : a;
}

}  // namespace trailspan::trail
