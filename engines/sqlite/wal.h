// Reads a live database's file, its write-ahead log and that log's index.
//
// All reading goes through SQLite's own descriptors. Closing a descriptor of our own would drop
// every lock that this process has on the file, and another could then overwrite what we are
// reading.
#pragma once

#include <array>
#include <optional>

#include "common/sqlite/sqlite.h"
#include "engines/sqlite/pages.h"

struct sqlite3_file;

namespace trailspan::sqlite {

using FrameNumber = std::uint32_t;  // from 1
using Salt = std::array<std::uint32_t, 2>;
using FrameChecksum = std::array<std::uint32_t, 2>;

// The log starts over from time to time, with a new salt.
struct WalPosition {
  Salt salt{};
  FrameNumber frame = 0;
  FrameChecksum checksum{};

  bool operator==(const WalPosition&) const = default;
};

// The index alone says what is committed: a writer may die with a whole commit in the file.
struct WalIndex {
  WalPosition end{};
  std::uint32_t commits = 0;  // counts on from one start of the log to the next
  FrameNumber checkpointed = 0;
  FrameNumber checkpoint_goal = 0;  // is ahead of that while a checkpoint runs
  bool big_endian_checksums = false;

  bool operator==(const WalIndex&) const = default;
};

struct Frame {
  PageNumber page = 0;
  PageNumber page_count = 0;  // of the database, if the frame ends a commit; else 0
  WalPosition position{};
  std::string_view bytes{};  // the frame's header, and its page if that was asked for

  [[nodiscard]] std::string_view page_bytes() const;
};

class Wal {
 public:
  // Throws unless the database is in WAL mode.
  explicit Wal(const Path& path);

  // A pin is a read transaction. No checkpoint gets past it, so no later commit can be overwritten.
  // The earlier pin holds until release_earlier().
  void pin();
  void release_earlier();
  void release();

  [[nodiscard]] WalIndex index() const;
  [[nodiscard]] std::size_t page_size() const { return page_size_; }
  // Nothing past the end of the file. Valid until the next read.
  std::optional<Frame> read_frame(FrameNumber number, bool with_page);
  // From the database file itself.
  std::string_view read_page(PageNumber page);
  [[nodiscard]] PageNumber pages_in_file() const;

  // Throws if the database's path now leads to another file.
  void check_not_replaced() const;

 private:
  struct Reader {
    explicit Reader(const Path& path);
    SqliteFile connection;
    SqliteStatement begin;
    SqliteStatement read;
    SqliteStatement end;
    bool pinned = false;
  };

  bool read(sqlite3_file* file, std::uint64_t offset, std::size_t size);

  Path path_;
  std::array<Reader, 2> readers_;
  std::size_t current_ = 0;
  std::size_t page_size_ = 0;
  sqlite3_file* database_ = nullptr;
  sqlite3_file* log_ = nullptr;
  const volatile std::uint32_t* shared_index_ = nullptr;
  std::uint64_t log_inode_ = 0;
  std::string buffer_;
};

// Whether a frame follows the one at `previous`, by salt and by its running checksum.
bool continues(const Frame& frame, const WalPosition& previous, bool big_endian);

}  // namespace trailspan::sqlite
