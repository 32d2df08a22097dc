// The envelope of everything in a trail file. See docs/trail-format.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "common/base/files.h"
#include "common/base/time.h"
#include "common/trail/encryption.h"
#include "common/trail/position.h"

namespace trailspan::trail {

inline constexpr std::size_t kFrameHeaderSize = 20;
inline constexpr std::size_t kMaxFramePayload = 2047 * kMegabyte;

inline constexpr std::uint8_t kEncryptedFlag = 1;

enum class FrameKind : std::uint8_t {
  file_header = 1,
  table = 2,
  records = 3,         // part of a transaction
  commit = 4,          // its last part
  seal = 5,            // the trail goes on in the next file
  interim_commit = 6,  // ends a transaction, but its writer cannot resume there
};

struct Frame {
  FrameKind kind = FrameKind::records;
  std::string_view payload{};
  Location start{};
  Location end{};
  std::uint64_t checksum = 0;
  bool is_encrypted = false;

  [[nodiscard]] bool ends_transaction() const {
    return kind == FrameKind::commit || kind == FrameKind::interim_commit;
  }
};

// Appends the header for a frame that will lie at `start`. The result's payload must follow it.
Frame append_frame_header(std::string& out, FrameKind kind, std::string_view payload,
                          Location start, Encryptor* encryptor = nullptr);

// Names what a trail is a copy of: one extract's capture, or another trail.
enum class ProducerId : std::uint64_t {};

struct FileHeader {
  TrailId trail{};
  ProducerId producer{};
  Timestamp created{};
};

// The bytes with which file `number` begins.
std::string encode_file_start(const FileHeader& header, FileNumber number);

// Reads the frames of one file in order, checking each.
class FrameScanner {
 public:
  static constexpr std::uint64_t kNoLimit = UINT64_MAX;

  // Throws if the file is missing.
  FrameScanner(FileSystem& files, const Name& trail, FileNumber number);

  // Call it first. Nothing if the file does not begin with a whole, sound header.
  std::optional<FileHeader> read_header();
  // The next frame, valid until the next call; nothing if no whole, sound frame lies here.
  // Bytes from `limit` on are not touched, since a recovering writer may yet replace them.
  std::optional<Frame> next(std::uint64_t limit = kNoLimit);
  void skip_to(std::uint64_t offset);

  [[nodiscard]] Location location() const { return location_; }
  // For the place where the caller needed a frame and got none.
  [[nodiscard]] Error damage() const;

 private:
  std::optional<std::string_view> peek(std::size_t size, std::uint64_t limit);
  void consume(std::size_t size);
  bool decrypt(Frame& frame);

  Path path_;
  std::unique_ptr<File> file_;
  Location location_;
  std::string buffer_;
  std::string_view unread_;  // the part of buffer_ from location_ on
  const char* fault_ = "";
  std::optional<TrailId> trail_;  // once the header is read
  Decryptor decryptor_;
};

}  // namespace trailspan::trail
