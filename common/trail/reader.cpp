#include "common/trail/reader.h"

#include <fmt/core.h>

#include "common/base/stop.h"
#include "common/trail/records.h"
#include "common/trail/table_frame.h"

namespace trailspan::trail {

Reader::Reader(FileSystem& files, Name trail, const Position& start)
    : files_{files},
      trail_{std::move(trail)},
      watch_{trail_},
      position_{start},
      scanner_{files, trail_, start.location.file} {
  seek(start);
}

void Reader::seek(const Position& position) {
  position_ = position;
  is_looking_ahead_ = false;
  records_ = {{}, ""};
  scanner_ = open(position.location.file);
  if (position.location.offset == 0) return;
  // The file's table definitions lie before the position, so read up to it.
  Frame frame;
  while (scanner_.location() < position.location) frame = next_frame(position.location);
  if (!frame.ends_transaction() || frame.end != position.location ||
      frame.checksum != position.checksum) {
    throw other_history(fmt::format("the checkpoint's transaction is not at file {} RBA {}",
                                    position.location.file, position.location.offset));
  }
}

std::optional<Record> Reader::next() {
  while (records_.empty()) {
    if (!durable_data_ahead()) return std::nullopt;
    frame_ = is_looking_ahead_ ? next_open_frame() : next_frame(head_.end.location);
    if (requires_encryption_ && !frame_.is_encrypted) {
      throw Error{
          {.failed = fmt::format("cannot trust {} at RBA {}",
                                 trail_.file(frame_.start.file).string(), frame_.start.offset),
           .cause = "it is not encrypted, and DECRYPTTRAIL says that it must be",
           .remedy =
               "Remove DECRYPTTRAIL until what was written without ENCRYPTTRAIL has passed."}};
    }
    if (frame_.kind == FrameKind::records || frame_.ends_transaction()) {
      records_ = {frame_.payload, "a trail record"};
    }
  }
  try {
    Record record = decode_record(records_, handles_);
    ordinal_ = std::holds_alternative<Begin>(record) ? 0 : ordinal_ + 1;
    if (std::holds_alternative<Commit>(record)) {
      position_ = {position_.trail, frame_.end, frame_.checksum};
    }
    return record;
  } catch (Error& error) {
    error.add_context(
        fmt::format("{} RBA {}", trail_.file(frame_.start.file).string(), frame_.start.offset));
    throw;
  }
}

void Reader::read_again(const Position& from, const std::function<void(const Record&)>& take) {
  const Position end = position_;
  if (from != end) seek(from);
  while (position_ != end) {
    throw_if_stop_requested();
    take(next().value());
  }
}

bool Reader::look_ahead() {
  if (is_looking_ahead_ || scanner_.location() != head_.end.location) return false;
  return is_looking_ahead_ = head_.open_end > head_.end.location;
}

bool Reader::durable_data_ahead() {
  const auto has_more = [&] {
    return scanner_.location() < (is_looking_ahead_ ? head_.open_end : head_.end.location);
  };
  if (has_more()) return true;
  watch_.arm();
  const std::optional<Head> head = read_head(files_, trail_);
  if (!head) return false;
  if (head->end.trail != position_.trail) throw other_history("it was replaced by a new trail");
  if (is_looking_ahead_ && head->writer != head_.writer) throw cut_off();
  is_looking_ahead_ = is_looking_ahead_ && head->end == head_.end;
  head_ = *head;
  return has_more();
}

// A new writer may have put anything in its place. Real damage shows again once it is committed.
Frame Reader::next_open_frame() {
  try {
    if (const Frame frame = next_frame(head_.open_end); !frame.ends_transaction()) return frame;
  } catch (const Error&) {
    throw cut_off();
  }
  throw cut_off();
}

Frame Reader::next_frame(Location limit) {
  const FileNumber file = scanner_.location().file;
  const auto frame = scanner_.next(file == limit.file ? limit.offset : FrameScanner::kNoLimit);
  if (!frame) throw scanner_.damage();
  if (frame->kind == FrameKind::seal) {
    const Frame seal{
        .kind = FrameKind::seal, .start = frame->start, .is_encrypted = frame->is_encrypted};
    scanner_ = open(file + 1);
    return seal;
  }
  if (frame->kind == FrameKind::table) {
    const auto [handle, table] = read_table_frame(frame->payload, tables_);
    if (handle >= handles_.size()) handles_.resize(handle + 1);
    handles_[handle] = table;
  }
  return *frame;
}

FrameScanner Reader::open(FileNumber number) {
  FrameScanner scanner{files_, trail_, number};
  const auto header = scanner.read_header();
  if (!header) throw scanner.damage();
  if (header->trail != position_.trail) {
    throw other_history(fmt::format("file {} belongs to another trail of that name", number));
  }
  handles_.clear();
  return scanner;
}

Error Reader::cut_off() const {
  return Error{Recovery::retry,
               {.failed = fmt::format("cannot finish a transaction of trail {}", trail_.text()),
                .cause = "its writer has started again"}};
}

Error Reader::other_history(std::string cause) const {
  return Error{{.failed = fmt::format("cannot continue in trail {}", trail_.text()),
                .cause = std::move(cause),
                .remedy = "Put the original files back, or delete this group, add it anew and run "
                          "LOAD REPLICAT group, REPLACE."}};
}

}  // namespace trailspan::trail
