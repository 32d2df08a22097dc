// The records of one stretch of a trail file, which can be moved in both directions.
//
// A record means something only with the table definitions and the Begin that lie before it. So the
// file is read from its start once, and a small bookmark remembers them for each stretch.
#pragma once

#include <deque>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "common/trail/file_set.h"
#include "common/trail/records.h"
#include "common/trail/table_frame.h"

namespace trailspan::trail {

// A record in its place, or bytes that cannot be read.
struct Entry {
  Location start{};
  std::uint64_t size = 0;
  Record record{};
  std::string_view damage{};           // why there is no record; empty if there is one
  const Begin* transaction = nullptr;  // null if this file does not tell
  bool began_earlier = false;          // its Begin, if it has one, is in an earlier file
  bool is_first = false;               // of the records between Begin and Commit
  bool is_last = false;
  bool is_encrypted = false;

  [[nodiscard]] Location end() const { return {start.file, start.offset + size}; }
};

// The transaction that is under way at some place in a file.
struct OpenTransaction {
  bool began_earlier = true;
  std::string begin{};  // the encoded record; empty if there is none in this file
};

class FileWindow {
 public:
  // It starts empty, in front of the file's first byte.
  FileWindow(const FileSet& files, FileNumber number, KnownTables& tables);
  FileWindow(const FileWindow&) = delete;
  FileWindow& operator=(const FileWindow&) = delete;

  // Valid until the window moves.
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  // False, and empty, at the end of what has been written.
  bool move_forward();
  // False at the start of the file.
  bool move_back();
  // To the stretch that holds `offset`, or to the end.
  void move_to(std::uint64_t offset);

  [[nodiscard]] FileNumber number() const { return number_; }
  // These are about the furthest place that the window has reached.
  [[nodiscard]] std::uint64_t reached() const { return bookmarks_.back().offset; }
  [[nodiscard]] const OpenTransaction& still_open() const { return bookmarks_.back().open; }
  [[nodiscard]] bool is_complete() const { return reached() == final_size_; }

 private:
  struct Bookmark {
    std::uint64_t offset = 0;
    OpenTransaction open{};
    std::size_t definitions = 0;  // how many lie before it
  };
  struct Definition {
    TableHandle handle = 0;
    const Table* table = nullptr;
  };

  bool load(std::size_t stretch);
  void resume_at(const Bookmark& bookmark);
  bool read_frame();
  bool read_frame_or_damage();
  void define(const Frame& frame);
  void bind(const Definition& definition);
  void add_records(const Frame& frame);
  void add_record(Location start, std::string_view bytes, Record record);
  void add_damage(Location start, std::uint64_t end, const Error& error);
  void set_transaction(std::string_view begin);
  [[nodiscard]] bool commit_lies_at(Location place) const;

  const FileSet& files_;
  FileNumber number_;
  KnownTables& tables_;
  FrameScanner scanner_;
  std::vector<Bookmark> bookmarks_{1};  // each starts a stretch; the last starts the unread rest
  std::vector<Definition> definitions_;
  std::optional<std::uint64_t> final_size_;  // known once the file can grow no more

  std::size_t stretch_ = 0;
  std::vector<Entry> entries_;
  std::deque<std::string> bytes_;  // what entries_ points into
  std::deque<Begin> begins_;

  // Where the scanner stands.
  std::vector<const Table*> handles_;
  std::size_t definitions_passed_ = 0;
  std::string_view begin_;
  bool began_earlier_ = true;
};

}  // namespace trailspan::trail
