// Where capture from a SQLite database stands: a state of the shadow, and its place in the log.
#pragma once

#include "common/model/record.h"
#include "engines/sqlite/shadow.h"
#include "engines/sqlite/wal.h"

namespace trailspan::sqlite {

struct Position {
  static constexpr std::uint8_t kFormat = 1;

  BatchId batch{};
  WalPosition log{};
  std::uint64_t transactions = 0;  // so far, which makes the CSN

  [[nodiscard]] SourcePosition encode() const {
    SourcePosition position;
    ByteWriter out{position.bytes};
    out.fixed(kFormat)
        .fixed(batch.shadow)
        .fixed(batch.number)
        .fixed(log.salt[0])
        .fixed(log.salt[1]);
    out.fixed(log.frame).fixed(log.checksum[0]).fixed(log.checksum[1]).fixed(transactions);
    return position;
  }

  static Position decode(const SourcePosition& position) {
    ByteReader in{position.bytes, "a SQLite position"};
    require_format(in.fixed<std::uint8_t>(), kFormat, "a SQLite position");
    const auto word = [&] { return in.fixed<std::uint32_t>(); };
    return {.batch = {in.fixed<std::uint64_t>(), in.fixed<std::uint64_t>()},
            .log = {{word(), word()}, word(), {word(), word()}},
            .transactions = in.fixed<std::uint64_t>()};
  }
};

}  // namespace trailspan::sqlite
