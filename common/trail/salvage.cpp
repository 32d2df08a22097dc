#include "common/trail/salvage.h"

namespace trailspan::trail {
namespace {

constexpr std::size_t kStride = 256 * kKilobyte;

// The size of the frame that these bytes would begin. It spares most places the checksums.
std::optional<std::uint64_t> claimed_size(std::string_view bytes) {
  ByteReader in{bytes, "a frame"};
  const std::uint64_t size = kFrameHeaderSize + in.fixed<std::uint32_t>();
  const auto kind = in.fixed<FrameKind>();
  const bool is_plausible = kind >= FrameKind::table && kind <= FrameKind::interim_commit &&
                            in.fixed<std::uint8_t>() <= kEncryptedFlag &&
                            in.fixed<std::uint16_t>() == 0;
  return is_plausible ? std::optional{size} : std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> next_sound_frame(const FileSet& files, Location damage) {
  FrameScanner scanner = files.scan(damage.file);
  const std::unique_ptr<File> file = files.open(damage.file);
  const std::uint64_t file_size = files.size(damage.file);
  std::string buffer(kStride + kFrameHeaderSize - 1, '\0');
  for (std::uint64_t base = damage.offset + 1; file && base < file_size; base += kStride) {
    const std::string_view bytes{buffer.data(), file->read_at(base, buffer)};
    for (std::size_t i = 0; i + kFrameHeaderSize <= bytes.size(); ++i) {
      const std::uint64_t start = base + i;
      const auto size = claimed_size(bytes.substr(i));
      if (!size || start + *size > file_size) continue;
      scanner.skip_to(start);
      if (scanner.next(start + *size)) return start;
    }
  }
  return std::nullopt;
}

}  // namespace trailspan::trail
