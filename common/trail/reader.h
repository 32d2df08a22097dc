// Follows a trail as it grows.
//
// It returns only what is durable, and that always ends with a commit, so "not yet" never comes in
// the middle of a transaction, unless the caller has asked to look ahead. Whatever cannot be read
// before that end is damage, and throws.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/model/record.h"
#include "common/trail/frame.h"
#include "common/trail/head.h"

namespace trailspan::trail {

class Reader {
 public:
  // Proves that `start` is a commit of this very trail.
  Reader(FileSystem& files, Name trail, const Position& start);

  // Nothing if the reader has caught up; descriptor() then turns readable when there is more.
  std::optional<Record> next();
  [[nodiscard]] int descriptor() const { return watch_.descriptor(); }
  // For a reader that has caught up. True if next() now goes on into a large transaction that is
  // still being written, and that holds only changes so far. It may then catch up in the middle, or
  // throw an Error that may be retried, if a new writer has cut the transaction off.
  bool look_ahead();
  // Whether next() is sure to have more.
  [[nodiscard]] bool is_behind() const { return scanner_.location() < head_.end.location; }
  // Goes back to an earlier position. Tables that were handed out stay valid.
  void seek(const Position& position);

  // Between two transactions: passes on the records from `from` up to here once more.
  void read_again(const Position& from, const std::function<void(const Record&)>& take);

  // Just after the last Commit that next() returned.
  [[nodiscard]] const Position& position() const { return position_; }
  // The last record's place in its transaction, whose Begin has 0.
  [[nodiscard]] std::uint64_t ordinal() const { return ordinal_; }
  // Of the last record.
  [[nodiscard]] bool is_encrypted() const { return frame_.is_encrypted; }
  // From here on a record that is not encrypted throws, since anyone could have written it.
  void require_encryption() { requires_encryption_ = true; }

 private:
  FrameScanner open(FileNumber number);
  bool durable_data_ahead();
  Frame next_frame(Location limit);
  Frame next_open_frame();
  [[nodiscard]] Error cut_off() const;
  [[nodiscard]] Error other_history(std::string cause) const;

  FileSystem& files_;
  Name trail_;
  HeadWatch watch_;
  Position position_;
  Head head_;                      // as last read
  bool is_looking_ahead_ = false;  // until head_ has the transaction's commit
  FrameScanner scanner_;
  Frame frame_;
  std::uint64_t ordinal_ = 0;
  bool requires_encryption_ = false;
  ByteReader records_{{}, ""};

  std::map<std::string, Table, std::less<>> tables_;  // by encoded definition
  std::vector<const Table*> handles_;
};

}  // namespace trailspan::trail
