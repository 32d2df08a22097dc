// What the target's side may ask of the source, and the answers, which come down the trail.
//
// A request may be lost or come twice, so its sender repeats it until it is answered, and the
// source answers it once. None holds SQL, and none reaches past the extract's own tables.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "common/model/table.h"

namespace trailspan {

// Committed on request: whoever receives it has also received all that was committed before.
enum class Marker : std::uint64_t {};

// The source draws a new one for each snapshot, so answers from two can never be mixed.
enum class SnapshotId : std::uint64_t {};

// The asker's name for a snapshot that it has yet to get.
enum class Ticket : std::uint64_t {};
// For a snapshot that nobody asked for: an initial-load extract sends all of its rows.
inline constexpr Ticket kUnasked{0};

struct Question {
  enum class Kind : std::uint8_t {
    rows = 1,
    digest = 2,
    outline = 3,
    every_row = 4,  // its scope means nothing, and only lets it be asked once more
  };

  Kind kind = Kind::rows;
  TableName table{};
  std::string scope{};  // an encoded snapshot::Scope; without one, every row is meant
};

struct OpenSnapshot {
  Ticket ticket{};
};

// With no questions it only keeps the snapshot open.
struct AskSnapshot {
  SnapshotId snapshot{};
  std::vector<Question> questions{};
};

struct CloseSnapshot {
  SnapshotId snapshot{};
};

using UpstreamRequest = std::variant<Marker, OpenSnapshot, AskSnapshot, CloseSnapshot>;

struct Answer {
  // The numbers are stored in trails.
  enum class Kind : std::uint8_t {
    // These two make one transaction. It lies behind every change that the snapshot holds, and
    // ahead of every other.
    opened = 1,    // number: the ticket; bytes: the snapshot's CSN
    listed = 2,    // a table; number: about how many rows it has; bytes: a mapping::Lineage
    refused = 3,   // number: the ticket; bytes: why there is no snapshot
    rows = 4,      // part of the answer to a question; bytes: `number` rows, end to end
    finished = 5,  // its end; number: the question's kind; bytes: the digest or outline, if any
    failed = 6,    // its end; bytes: why
    lost = 7,      // the snapshot is gone, and nothing more comes from it; bytes: why
    closed = 8,    // an unasked snapshot has been sent whole
  };

  Kind kind = Kind::opened;
  SnapshotId snapshot{};
  const Table* table = nullptr;
  std::uint64_t number = 0;
  std::string_view bytes{};
};

}  // namespace trailspan
