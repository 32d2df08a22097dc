#include "engines/sqlite/wal.h"

#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>
#include <utility>

#include "common/base/time.h"
#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

constexpr std::size_t kLogHeaderSize = 32;
constexpr std::size_t kFrameHeaderSize = 24;
constexpr int kIndexRegionSize = 32768;

// The index's header, as words in this machine's byte order. A writer stores it twice.
struct IndexHeader {
  std::uint32_t version, unused, commits;
  std::uint8_t is_initialised, big_endian_checksums;
  std::uint16_t page_size;
  std::uint32_t last_frame, page_count;
  FrameChecksum frame_checksum;
  Salt salt;  // as it is in the file
  FrameChecksum checksum;
};
constexpr std::size_t kIndexWords = sizeof(IndexHeader) / 4;
constexpr std::size_t kCheckpointedWord = 96 / 4;
constexpr std::size_t kCheckpointGoalWord = 128 / 4;
using IndexWords = std::array<std::uint32_t, kIndexWords>;

FrameChecksum add_to_checksum(FrameChecksum sum, std::string_view bytes, bool swap) {
  for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof sum) {
    FrameChecksum words;
    std::memcpy(words.data(), &bytes[offset], sizeof words);
    sum[0] += (swap ? boost::endian::endian_reverse(words[0]) : words[0]) + sum[1];
    sum[1] += (swap ? boost::endian::endian_reverse(words[1]) : words[1]) + sum[0];
  }
  return sum;
}

std::uint64_t inode_of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

std::string_view Frame::page_bytes() const { return bytes.substr(kFrameHeaderSize); }

bool continues(const Frame& frame, const WalPosition& previous, bool big_endian) {
  const bool swap = big_endian != (std::endian::native == std::endian::big);
  const FrameChecksum sum = add_to_checksum(previous.checksum, frame.bytes.substr(0, 8), swap);
  return frame.position.salt == previous.salt &&
         frame.position.checksum == add_to_checksum(sum, frame.page_bytes(), swap);
}

// Read-only, because a connection that may write checkpoints and deletes the log if it closes last.
Wal::Reader::Reader(const Path& path)
    : connection{open_database(path, SqliteFile::Access::read)},
      begin{connection.prepare("BEGIN")},
      read{connection.prepare("PRAGMA schema_version")},
      end{connection.prepare("COMMIT")} {}

Wal::Wal(const Path& path) : path_{path}, readers_{Reader{path}, Reader{path}} {
  SqliteFile& connection = readers_.front().connection;
  if (connection.text("PRAGMA journal_mode") != "wal") {
    throw Error{{.failed = fmt::format("cannot capture from {}", path.string()),
                 .cause = "it is not in WAL mode",
                 .remedy = "Run ADD TRANDATA for its tables, or PRAGMA journal_mode = WAL."}};
  }
  page_size_ = std::stoul(connection.text("PRAGMA page_size"));
  sqlite3_file_control(connection.raw(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&database_));
  sqlite3_file_control(connection.raw(), "main", SQLITE_FCNTL_JOURNAL_POINTER,
                       static_cast<void*>(&log_));
  volatile void* region = nullptr;
  database_->pMethods->xShmMap(database_, 0, kIndexRegionSize, 0, &region);
  ENSURE(region != nullptr && log_->pMethods != nullptr);
  shared_index_ = static_cast<const volatile std::uint32_t*>(region);
  log_inode_ = inode_of(path.string() + "-wal");
}

void Wal::pin() {
  release_earlier();
  Reader& idle = readers_.at(1 - current_);
  idle.begin.run();
  idle.pinned = true;
  idle.read.run();
  current_ = 1 - current_;
}

void Wal::release_earlier() {
  Reader& earlier = readers_.at(1 - current_);
  if (std::exchange(earlier.pinned, false)) earlier.end.run();
}

void Wal::release() {
  release_earlier();
  current_ = 1 - current_;
  release_earlier();
}

WalIndex Wal::index() const {
  const auto copy = [&](std::size_t first) {
    IndexWords words{};
    for (std::size_t i = 0; i < kIndexWords; ++i) words.at(i) = shared_index_[first + i];
    std::atomic_thread_fence(std::memory_order_acquire);
    return words;
  };
  for (const Instant deadline = now() + 1s; now() < deadline; std::this_thread::yield()) {
    const IndexWords words = copy(0);
    const auto header = std::bit_cast<IndexHeader>(words);
    const std::string_view summed{reinterpret_cast<const char*>(words.data()),
                                  offsetof(IndexHeader, checksum)};
    if (words != copy(kIndexWords) || header.is_initialised == 0 ||
        header.checksum != add_to_checksum({}, summed, false)) {
      continue;
    }
    return {.end = {{boost::endian::big_to_native(header.salt[0]),
                     boost::endian::big_to_native(header.salt[1])},
                    header.last_frame,
                    header.frame_checksum},
            .commits = header.commits,
            .checkpointed = shared_index_[kCheckpointedWord],
            .checkpoint_goal = shared_index_[kCheckpointGoalWord],
            .big_endian_checksums = header.big_endian_checksums != 0};
  }
  // A writer died while it was storing the header. The next connection rebuilds it.
  throw Error{Recovery::retry,
              {.failed = fmt::format("the index of {}-wal is torn", path_.string())}};
}

std::optional<Frame> Wal::read_frame(FrameNumber number, bool with_page) {
  const std::uint64_t offset =
      kLogHeaderSize + std::uint64_t{number - 1} * (kFrameHeaderSize + page_size_);
  if (!read(log_, offset, kFrameHeaderSize + (with_page ? page_size_ : 0))) return std::nullopt;
  ByteReader in{buffer_, "a frame"};
  const auto word = [&] { return in.fixed<std::uint32_t>(); };
  return Frame{word(), word(), {{word(), word()}, number, {word(), word()}}, buffer_};
}

std::string_view Wal::read_page(PageNumber page) {
  read(database_, std::uint64_t{page - 1} * page_size_, page_size_);  // zeros past its end
  return buffer_;
}

PageNumber Wal::pages_in_file() const {
  sqlite3_int64 size = 0;
  if (database_->pMethods->xFileSize(database_, &size) != SQLITE_OK)
    throw file_error("measure", path_, EIO);
  return static_cast<PageNumber>(static_cast<std::uint64_t>(size) / page_size_);
}

bool Wal::read(sqlite3_file* file, std::uint64_t offset, std::size_t size) {
  buffer_.resize(size);
  const int result = file->pMethods->xRead(file, buffer_.data(), static_cast<int>(size),
                                           static_cast<sqlite3_int64>(offset));
  if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ)
    throw file_error("read", path_, EIO);
  return result == SQLITE_OK;
}

void Wal::check_not_replaced() const {
  const bool has_same_log = inode_of(path_.string() + "-wal") == log_inode_;
  if (has_same_log && !was_replaced(readers_.front().connection)) return;
  const std::string failed = fmt::format("{} was replaced or removed", path_.string());
  if (!has_same_log || index().end.frame == 0) throw Error{Recovery::retry, {.failed = failed}};
  // Opening it now would lay the old file's log over the new file.
  throw Error{{.failed = failed,
               .cause = "the -wal and -shm files beside it are still the old database's",
               .remedy = "Remove those two before anything opens the new file, then start the "
                         "extract again: it sends what differs."}};
}

}  // namespace trailspan::sqlite
