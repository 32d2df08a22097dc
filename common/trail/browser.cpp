#include "common/trail/browser.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::trail {

Browser::Browser(FileSet files) : files_{std::move(files)} { seek_to_start(); }

const Entry* Browser::step(Direction direction) {
  const Entry* const entry = peek(direction);
  if (entry == nullptr) return nullptr;
  if (!entry->damage.empty()) {
    throw Damaged{{.failed = fmt::format("trail file {} is damaged from RBA {} to {}",
                                         files_.path(entry->start.file).string(),
                                         entry->start.offset, entry->end().offset),
                   .cause = std::string{entry->damage},
                   .remedy = "Replace the file with a sound copy. In logdump, SCANFORHEADER goes "
                             "on past the damage."}};
  }
  pass(*entry, direction);
  return entry;
}

std::uint64_t Browser::pass_damage(Direction direction) {
  const Entry* const entry = peek(direction);
  ENSURE(entry != nullptr && !entry->damage.empty());
  pass(*entry, direction);
  return entry->size;
}

void Browser::seek(Location place) {
  if (!window_ || window_->number() != place.file)
    window_ = std::make_unique<FileWindow>(files_, place.file, tables_);
  behind_ = 0;
  window_->move_to(place.offset);
  const std::span<const Entry> entries = window_->entries();
  behind_ = static_cast<std::size_t>(std::ranges::lower_bound(entries, place, {}, &Entry::start) -
                                     entries.begin());
  location_ = {place.file, std::min(place.offset, window_->reached())};
}

const Begin* Browser::transaction_of(const Entry& entry) {
  if (!entry.began_earlier) return entry.transaction;
  if (inherited_by_ != entry.start.file) {
    inherited_.reset();
    for (FileNumber number = entry.start.file; number > 0 && files_.exists(number - 1); --number) {
      const OpenTransaction& open = open_at_end_of(number - 1);
      if (open.began_earlier) continue;
      if (ByteReader in{open.begin, "a trail record"}; !in.empty())
        inherited_ = std::get<Begin>(decode_record(in, {}));
      break;
    }
    inherited_by_ = entry.start.file;
  }
  return inherited_ ? &*inherited_ : nullptr;
}

const Entry* Browser::peek(Direction direction) {
  return direction == Direction::forward ? peek_forward() : peek_back();
}

const Entry* Browser::peek_forward() {
  while (behind_ >= window_->entries().size()) {
    behind_ = 0;
    if (window_->move_forward()) continue;
    const FileNumber number = window_->number();
    location_ = {number, window_->reached()};
    if (!window_->is_complete() || !continues_in(number + 1)) return nullptr;
    open_at_end_.try_emplace(number, window_->still_open());
    seek({number + 1, 0});
  }
  return &window_->entries()[behind_];
}

const Entry* Browser::peek_back() {
  while (behind_ == 0) {
    if (window_->move_back()) {
      behind_ = window_->entries().size();
    } else if (window_->number() > files_.numbers().front()) {
      seek({window_->number() - 1, UINT64_MAX});
    } else {
      location_ = {window_->number(), 0};
      return nullptr;
    }
  }
  return &window_->entries()[behind_ - 1];
}

void Browser::pass(const Entry& entry, Direction direction) {
  const bool forward = direction == Direction::forward;
  behind_ = forward ? behind_ + 1 : behind_ - 1;
  location_ = forward ? entry.end() : entry.start;
}

// Also true of a file that should be there and is not, so that opening it reports the hole.
bool Browser::continues_in(FileNumber number) const {
  if (!files_.covers(number)) return false;
  const std::optional<Location> durable = files_.durable_end();
  return (durable && durable->file >= number) || files_.numbers().back() >= number;
}

const OpenTransaction& Browser::open_at_end_of(FileNumber number) {
  if (!open_at_end_.contains(number)) {
    FileWindow window{files_, number, tables_};
    window.move_to(UINT64_MAX);
    open_at_end_.emplace(number, window.still_open());
  }
  return open_at_end_.at(number);
}

}  // namespace trailspan::trail
