#include "common/trail/file_window.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/trail/salvage.h"

namespace trailspan::trail {
namespace {

constexpr std::uint64_t kStretchSize = 256 * kKilobyte;
// A frame that holds only a seal or a Commit is far smaller.
constexpr std::uint64_t kSmallFrame = 4 * kKilobyte;

bool starts_with_commit(std::string_view records) {
  std::string commit;
  encode_record(ByteWriter{commit}, Commit{}, 0);
  return records.starts_with(commit.front());  // the record's kind
}

}  // namespace

FileWindow::FileWindow(const FileSet& files, FileNumber number, KnownTables& tables)
    : files_{files}, number_{number}, tables_{tables}, scanner_{files.scan(number)} {}

bool FileWindow::move_forward() { return load(std::min(stretch_ + 1, bookmarks_.size() - 1)); }

bool FileWindow::move_back() { return stretch_ > 0 && load(stretch_ - 1); }

void FileWindow::move_to(std::uint64_t offset) {
  const auto after = std::ranges::upper_bound(bookmarks_, offset, {}, &Bookmark::offset);
  auto stretch = static_cast<std::size_t>(after - bookmarks_.begin()) - 1;
  while (load(stretch) && bookmarks_[stretch + 1].offset <= offset) ++stretch;
}

bool FileWindow::load(std::size_t stretch) {
  const bool is_new = stretch + 1 == bookmarks_.size();
  const std::uint64_t start = bookmarks_[stretch].offset;
  const std::uint64_t stop = is_new ? start + kStretchSize : bookmarks_[stretch + 1].offset;
  stretch_ = stretch;
  resume_at(bookmarks_[stretch]);
  while (scanner_.location().offset < std::min(stop, final_size_.value_or(stop))) {
    if (!read_frame_or_damage()) break;
  }

  const Location end = scanner_.location();
  if (!entries_.empty() && (began_earlier_ || !begin_.empty()))
    entries_.back().is_last = commit_lies_at(entries_.back().end());
  if (is_new && end.offset > start)
    bookmarks_.push_back({end.offset, {began_earlier_, std::string{begin_}}, definitions_passed_});
  return !is_new || end.offset > start;
}

void FileWindow::resume_at(const Bookmark& bookmark) {
  entries_.clear();
  bytes_.clear();
  begins_.clear();
  if (scanner_.location().offset != bookmark.offset) scanner_.skip_to(bookmark.offset);
  handles_.clear();
  definitions_passed_ = bookmark.definitions;
  for (const Definition& each : std::span{definitions_}.first(definitions_passed_)) bind(each);
  set_transaction(bytes_.emplace_back(bookmark.open.begin));
  began_earlier_ = bookmark.open.began_earlier;
}

bool FileWindow::read_frame() {
  if (scanner_.location().offset == 0) {
    const std::optional<FileHeader> header = scanner_.read_header();
    if (!header || header->trail == files_.id()) return header.has_value();
    throw Error{{.failed = fmt::format("cannot read trail file {}", files_.path(number_).string()),
                 .cause = "it belongs to another trail of that name",
                 .remedy = "Move it away, or name only the files of one trail."}};
  }
  const std::optional<Frame> frame = scanner_.next();
  if (!frame) return false;
  if (frame->kind == FrameKind::seal) final_size_ = frame->end.offset;
  if (frame->kind == FrameKind::table) define(*frame);
  if (frame->kind == FrameKind::records || frame->ends_transaction()) add_records(*frame);
  return true;
}

// False at the end of what has been written.
bool FileWindow::read_frame_or_damage() {
  const Location start = scanner_.location();
  if (read_frame()) return true;

  // A writer may be at work, so learn what it has promised, and only then look again.
  const std::optional<Location> durable = files_.durable_end();
  const bool is_promised = files_.exists(number_ + 1) || (durable && start < *durable);
  const std::uint64_t size = files_.size(number_);
  scanner_.skip_to(start.offset);
  if (read_frame()) return true;
  scanner_.skip_to(start.offset);
  if (!is_promised && (durable || start.offset >= size)) return false;

  const std::optional<std::uint64_t> sound = next_sound_frame(files_, start);
  // What is missing at the end of a file counts as a byte, so that it has a place.
  const std::uint64_t end = sound.value_or(std::max(size, start.offset + 1));
  if (!sound) final_size_ = end;
  add_damage(start, end, scanner_.damage());
  scanner_.skip_to(end);
  return true;
}

void FileWindow::define(const Frame& frame) {
  const auto [handle, table] = read_table_frame(frame.payload, tables_);
  const Definition definition{handle, table};
  if (definitions_passed_++ == definitions_.size()) definitions_.push_back(definition);
  bind(definition);
}

void FileWindow::bind(const Definition& definition) {
  if (definition.handle >= handles_.size()) handles_.resize(definition.handle + 1);
  handles_[definition.handle] = definition.table;
}

void FileWindow::add_records(const Frame& frame) {
  for (ByteReader in{bytes_.emplace_back(frame.payload), "a trail record"}; !in.empty();) {
    const std::string_view rest = in.rest();
    const Location start{number_, frame.end.offset - rest.size()};
    try {
      Record record = decode_record(in, handles_);
      add_record(start, rest.substr(0, rest.size() - in.rest().size()), std::move(record));
      entries_.back().is_encrypted = frame.is_encrypted;
    } catch (const Error& error) {
      // Earlier damage may have taken the definition of its table.
      add_damage(start, frame.end.offset, error);
      return;
    }
  }
}

void FileWindow::add_record(Location start, std::string_view bytes, Record record) {
  const bool commits = std::holds_alternative<Commit>(record);
  if (std::holds_alternative<Begin>(record)) set_transaction(bytes);
  Entry* const previous = entries_.empty() ? nullptr : &entries_.back();
  const bool is_first = previous != nullptr && previous->damage.empty() &&
                        std::holds_alternative<Begin>(previous->record);
  if (commits && previous != nullptr) previous->is_last = true;
  entries_.push_back({.start = start,
                      .size = bytes.size(),
                      .record = std::move(record),
                      .transaction = begin_.empty() ? nullptr : &begins_.back(),
                      .began_earlier = began_earlier_,
                      .is_first = is_first});
  if (commits) set_transaction({});
}

void FileWindow::add_damage(Location start, std::uint64_t end, const Error& error) {
  entries_.push_back({.start = start,
                      .size = end - start.offset,
                      .damage = bytes_.emplace_back(error.explanation().cause)});
  set_transaction({});  // another may have begun in what was lost
}

void FileWindow::set_transaction(std::string_view begin) {
  begin_ = begin;
  began_earlier_ = false;
  if (begin.empty()) return;
  ByteReader in{begin, "a trail record"};
  begins_.push_back(std::get<Begin>(decode_record(in, {})));
}

// A record that fills its frame leaves the Commit alone in the next, which may be in the next file.
bool FileWindow::commit_lies_at(Location place) const {
  FrameScanner scanner = files_.scan(place.file);
  scanner.skip_to(place.offset);
  if (place.offset == 0 && !scanner.read_header()) return false;
  const std::optional<Frame> frame = scanner.next(scanner.location().offset + kSmallFrame);
  if (frame && frame->kind == FrameKind::seal)
    return files_.exists(place.file + 1) && commit_lies_at({place.file + 1, 0});
  return frame && frame->ends_transaction() && starts_with_commit(frame->payload);
}

}  // namespace trailspan::trail
