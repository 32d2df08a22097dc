#include "common/trail/head.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <cerrno>

namespace trailspan::trail {
namespace {

constexpr std::string_view kPreamble{"TSPNHD\0\1", 8};  // a magic word and format 1

std::string encode(const Head& head) {
  std::string bytes{kPreamble};
  head.encode(ByteWriter{bytes});
  ByteWriter{bytes}.fixed(checksum(bytes));
  return bytes;
}

}  // namespace

void write_head(File& file, const Head& head) { file.write_at(0, encode(head)); }

std::optional<Head> read_head(FileSystem& files, const Name& trail) {
  const auto file = files.open(trail.head_file(), OpenMode::read);
  std::string bytes = encode({});
  // A read that races the writer may see parts of two heads.
  for (int attempt = 0; file && attempt < 10; ++attempt) {
    if (file->read_at(0, bytes) < bytes.size()) break;
    ByteReader in{bytes, "a trail's head"};
    in.raw(kPreamble.size());
    if (const Head head = Head::decode(in); encode(head) == bytes) return head;
  }
  return std::nullopt;
}

HeadWatch::HeadWatch(const Name& trail)
    : path_{trail.head_file()},
      events_{inotify_init1(IN_NONBLOCK | IN_CLOEXEC),
              "cannot watch the trail (see sysctl fs.inotify.max_user_instances)"} {}

void HeadWatch::arm() {
  std::array<char, 4096> ignored{};
  while (read(events_.get(), ignored.data(), ignored.size()) > 0) {
  }
  // Added each time, because the file may be new.
  if (inotify_add_watch(events_.get(), path_.c_str(), IN_MODIFY) < 0 && errno != ENOENT) {
    throw file_error("watch", path_, errno);
  }
}

}  // namespace trailspan::trail
