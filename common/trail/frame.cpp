#include "common/trail/frame.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::trail {
namespace {

constexpr std::string_view kMagic = "TSPNTR";
constexpr std::uint16_t kVersion = 1;
constexpr std::size_t kPreambleSize = kMagic.size() + sizeof(kVersion);
constexpr std::size_t kCheckedHeaderSize = kFrameHeaderSize - sizeof(std::uint32_t);
constexpr std::size_t kReadAhead = 256 * kKilobyte;

// Seeded with the frame's place, so that a sound frame in the wrong place counts as damage.
std::uint32_t header_checksum(std::string_view fields, Location start) {
  const std::uint64_t seed = (std::uint64_t{start.file} << 40U) ^ start.offset;
  return static_cast<std::uint32_t>(checksum(fields, seed));
}

Error from_newer_release(const Path& path, const std::string& cause) {
  return Error{{.failed = fmt::format("cannot read trail file {}", path.string()),
                .cause = cause,
                .remedy = "Upgrade Trailspan in this home."}};
}

}  // namespace

Frame append_frame_header(std::string& out, FrameKind kind, std::string_view payload,
                          Location start, Encryptor* encryptor) {
  if (payload.size() > kMaxFramePayload) {
    throw Error{{.failed = "cannot write a row to the trail",
                 .cause = fmt::format("it takes {} bytes, and the limit is {}", payload.size(),
                                      kMaxFramePayload),
                 .remedy = "Leave its table out with TABLEEXCLUDE."}};
  }
  if (encryptor != nullptr)
    payload = encryptor->encrypt(static_cast<std::uint8_t>(kind), payload, start);
  const Frame frame{.kind = kind,
                    .payload = payload,
                    .start = start,
                    .end = {start.file, start.offset + kFrameHeaderSize + payload.size()},
                    .checksum = checksum(payload)};
  ByteWriter writer{out};
  writer.fixed(static_cast<std::uint32_t>(payload.size())).fixed(kind);
  writer.fixed<std::uint8_t>(encryptor != nullptr ? kEncryptedFlag : 0)
      .fixed<std::uint16_t>(0)
      .fixed(frame.checksum);
  writer.fixed(
      header_checksum(std::string_view{out}.substr(out.size() - kCheckedHeaderSize), start));
  return frame;
}

std::string encode_file_start(const FileHeader& header, FileNumber number) {
  std::string payload;
  ByteWriter{payload}
      .fixed(header.trail)
      .fixed(number)
      .fixed(header.producer)
      .fixed(header.created.time_since_epoch().count());
  std::string bytes;
  ByteWriter{bytes}.raw(kMagic).fixed(kVersion);
  append_frame_header(bytes, FrameKind::file_header, payload, {number, bytes.size()});
  return bytes + payload;
}

FrameScanner::FrameScanner(FileSystem& files, const Name& trail, FileNumber number)
    : path_{trail.file(number)}, file_{files.open(path_, OpenMode::read)}, location_{number, 0} {
  if (file_) return;
  throw Error{{.failed = fmt::format("cannot read trail file {}", path_.string()),
               .cause = "it is missing",
               .remedy = "Put it back from a backup, or from the home that sent it. Without it, "
                         "add the groups anew and run LOAD REPLICAT group, REPLACE."}};
}

std::optional<FileHeader> FrameScanner::read_header() {
  const auto preamble = peek(kPreambleSize, kPreambleSize);
  if (!preamble) return std::nullopt;
  ByteReader start{*preamble, "a trail file"};
  fault_ = "it does not begin like a Trailspan trail file";
  const std::string_view magic = start.raw(kMagic.size());
  const auto version = start.fixed<std::uint16_t>();
  if (magic != kMagic || version == 0) return std::nullopt;
  if (version > kVersion) throw from_newer_release(path_, fmt::format("it has format {}", version));
  consume(kPreambleSize);

  const auto frame = next();
  skip_to(location_.offset);  // forget what was read ahead, which may not be durable
  if (!frame || frame->kind != FrameKind::file_header) return std::nullopt;
  ByteReader in{frame->payload, "a trail file's header"};
  FileHeader header{.trail = in.fixed<TrailId>()};
  trail_ = header.trail;
  in.fixed<FileNumber>();  // for people: the frame's checksum has already proved it
  header.producer = in.fixed<ProducerId>();
  header.created = Timestamp{Duration{in.fixed<std::int64_t>()}};
  return header;
}

std::optional<Frame> FrameScanner::next(std::uint64_t limit) {
  const auto header = peek(kFrameHeaderSize, limit);
  if (!header) return std::nullopt;
  ByteReader in{*header, "a frame"};
  const std::size_t size = kFrameHeaderSize + in.fixed<std::uint32_t>();
  Frame frame{.kind = in.fixed<FrameKind>(), .start = location_};
  const auto flags = in.fixed<std::uint8_t>();
  in.fixed<std::uint16_t>();
  frame.checksum = in.fixed<std::uint64_t>();
  fault_ = "a frame's header does not match its checksum";
  if (in.fixed<std::uint32_t>() !=
      header_checksum(header->substr(0, kCheckedHeaderSize), location_)) {
    return std::nullopt;
  }
  if (flags > kEncryptedFlag || frame.kind < FrameKind::file_header ||
      frame.kind > FrameKind::interim_commit) {
    throw from_newer_release(
        path_, fmt::format("the frame at RBA {} is of an unknown kind", location_.offset));
  }

  const auto whole = peek(size, limit);
  if (!whole) return std::nullopt;
  frame.payload = whole->substr(kFrameHeaderSize);
  fault_ = "a frame does not match its checksum";
  if (checksum(frame.payload) != frame.checksum) return std::nullopt;
  fault_ = "an encrypted frame was changed or moved";
  if (flags == kEncryptedFlag && !decrypt(frame)) return std::nullopt;
  consume(size);
  frame.end = location_;
  return frame;
}

bool FrameScanner::decrypt(Frame& frame) {
  try {
    const auto plain = decryptor_.decrypt(static_cast<std::uint8_t>(frame.kind), frame.payload,
                                          frame.start, trail_);
    frame.payload = plain.value_or("");
    frame.is_encrypted = true;
    return plain.has_value();
  } catch (Error& error) {
    error.add_context(fmt::format("trail file {}", path_.string()));
    throw;
  }
}

void FrameScanner::skip_to(std::uint64_t offset) {
  location_.offset = offset;
  unread_ = {};
}

Error FrameScanner::damage() const {
  return Error{{.failed = fmt::format("trail file {} is damaged at RBA {}", path_.string(),
                                      location_.offset),
                .cause = fault_,
                .remedy = "Replace the file with a sound copy. Without one, add the groups anew "
                          "and run LOAD REPLICAT group, REPLACE."}};
}

std::optional<std::string_view> FrameScanner::peek(std::size_t size, std::uint64_t limit) {
  if (unread_.size() < size && limit > location_.offset) {
    const std::size_t wanted = std::min(std::max(size, kReadAhead), limit - location_.offset);
    if (buffer_.size() < wanted || buffer_.size() > kReadAhead) {
      recycle(buffer_);
      buffer_.resize(wanted);
    }
    unread_ = {buffer_.data(), file_->read_at(location_.offset, {buffer_.data(), wanted})};
  }
  if (unread_.size() >= size) return unread_.substr(0, size);
  fault_ = "the file ends too early";
  return std::nullopt;
}

void FrameScanner::consume(std::size_t size) {
  unread_.remove_prefix(size);
  location_.offset += size;
}

}  // namespace trailspan::trail
