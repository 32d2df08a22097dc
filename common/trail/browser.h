// Steps through a trail's records in either direction, from any RBA. It is for tools: a process
// that follows a trail uses a Reader.
//
// It stands between two records. It never passes damage unless it is told to. Its memory does not
// grow with a trail's size or a transaction's.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "common/trail/file_window.h"

namespace trailspan::trail {

enum class Direction : std::uint8_t { forward, reverse };

// The browser stays in front of the damage.
class Damaged : public Error {
 public:
  using Error::Error;
};

class Browser {
 public:
  // It starts in front of the first file.
  explicit Browser(FileSet files);
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  // Null at the end. The entry lasts until the next move, and its table as long as the browser.
  const Entry* step(Direction direction = Direction::forward);
  // After step() has thrown Damaged. Returns the number of bytes.
  std::uint64_t pass_damage(Direction direction = Direction::forward);
  // Records that start before `place` are then behind it. It stops at the end of that file.
  void seek(Location place);
  void seek_to_start() { seek({files_.numbers().front(), 0}); }
  void seek_to_end() { seek({files_.numbers().back(), UINT64_MAX}); }
  // To other files of the same trail, among which it stands.
  void confine_to(FileSet files) { files_ = std::move(files); }

  // The Begin of the latest entry's transaction, for which it may have to read earlier files. Null
  // if there is none, or if it was purged or damaged.
  const Begin* transaction_of(const Entry& entry);

  [[nodiscard]] Location location() const { return location_; }
  [[nodiscard]] const FileSet& files() const { return files_; }

 private:
  const Entry* peek(Direction direction);
  const Entry* peek_forward();
  const Entry* peek_back();
  void pass(const Entry& entry, Direction direction);
  [[nodiscard]] bool continues_in(FileNumber number) const;
  const OpenTransaction& open_at_end_of(FileNumber number);

  FileSet files_;
  KnownTables tables_;
  std::unique_ptr<FileWindow> window_;
  std::size_t behind_ = 0;  // how many of the window's entries
  Location location_;

  std::map<FileNumber, OpenTransaction> open_at_end_;
  std::optional<FileNumber> inherited_by_;
  std::optional<Begin> inherited_;  // the transaction in which that file starts
};

}  // namespace trailspan::trail
