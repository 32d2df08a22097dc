#include "engines/mysql/spool.h"

#include <fmt/format.h>

#include <utility>

namespace trailspan::mysql {
namespace {

constexpr std::size_t kMostInMemory = 4 * kMegabyte;
constexpr std::size_t kHeaderSize = 5;

}  // namespace

void Spool::append(const Event& event) {
  ByteWriter{tail_}
      .fixed(event.type)
      .fixed(static_cast<std::uint32_t>(event.body.size()))
      .raw(event.body);
  if (tail_.size() < kMostInMemory) return;
  if (!file_) {
    const Path path = *folder_ / fmt::format("spool{:016x}", random_number());
    file_ = disk().open(path, OpenMode::write);
    disk().remove(path);
  }
  file_->write_at(spilled_, tail_);
  spilled_ += tail_.size();
  recycle(tail_);
}

void Spool::cut(std::uint64_t size) {
  spilled_ = std::min(spilled_, size);
  tail_.resize(size - spilled_);
  if (spilled_ == 0) file_.reset();
  read_ = 0;
}

std::optional<Event> Spool::next() {
  if (read_ == size()) return std::nullopt;
  ByteReader header{read(kHeaderSize), kEventSubject};
  Event event{.type = header.fixed<EventType>()};
  event.body = read(header.fixed<std::uint32_t>());
  return event;
}

// No event lies partly in the file.
std::string_view Spool::read(std::size_t size) {
  const std::uint64_t offset = std::exchange(read_, read_ + size);
  if (offset >= spilled_) return std::string_view{tail_}.substr(offset - spilled_, size);
  recycle(buffer_);
  buffer_.resize(size);
  ENSURE(file_->read_at(offset, buffer_) == size);
  return buffer_;
}

}  // namespace trailspan::mysql
