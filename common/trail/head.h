// A trail's head file tells readers how far the trail is durable.
//
// It is rewritten after each sync and never synced itself. After a power loss it may therefore be
// behind, or unreadable, but it is never ahead.
#pragma once

#include <optional>

#include "common/base/descriptor.h"
#include "common/base/files.h"
#include "common/trail/position.h"

namespace trailspan::trail {

struct Head {
  Position end{};                   // just after the last durable commit
  std::uint64_t commit_offset = 0;  // where that commit's frame starts, in the same file
  // If it lies past `end`: how far the changes of a large, unfinished transaction are durable.
  Location open_end{};
  std::uint64_t writer = 0;  // a random number. Each new writer cuts that transaction off

  bool operator==(const Head&) const = default;

  void encode(ByteWriter out) const {
    end.encode(out);
    out.fixed(commit_offset).fixed(open_end.file).fixed(open_end.offset).fixed(writer);
  }
  static Head decode(ByteReader& in) {
    return {.end = Position::decode(in),
            .commit_offset = in.fixed<std::uint64_t>(),
            .open_end = {in.fixed<FileNumber>(), in.fixed<std::uint64_t>()},
            .writer = in.fixed<std::uint64_t>()};
  }
};

void write_head(File& file, const Head& head);
// Nothing if no writer has published a head yet.
std::optional<Head> read_head(FileSystem& files, const Name& trail);

// Wakes a reader when the head moves.
class HeadWatch {
 public:
  explicit HeadWatch(const Name& trail);

  // Call it before reading the head: the descriptor turns readable with any later change.
  void arm();
  [[nodiscard]] int descriptor() const { return events_.get(); }

 private:
  Path path_;
  Descriptor events_;
};

}  // namespace trailspan::trail
