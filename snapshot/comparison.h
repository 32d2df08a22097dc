// Compares one table of two snapshots: first the hashes of its ranges, then the rows of the ranges
// that differ, as many at a time as memory allows.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/model/request.h"
#include "engines/api/snapshot.h"
#include "snapshot/digest.h"

namespace trailspan::snapshot {

enum Side : std::uint8_t { kSource = 0, kTarget = 1 };

// A table on each side, and how their columns belong together.
struct Pairing {
  ListedTable source{};
  Table target{};
  std::vector<std::string> target_columns{};  // one per source column; empty if it is not compared
  ColumnList key{};                           // of source columns; without one, the whole row

  // If `source` is made of the source's rows by statements that the source does not know, it cannot
  // hash them. It then sends all of them, for each step, and they are hashed here.
  struct Mapping {
    std::vector<Column> columns{};  // as they arrive
    std::function<RowRun(RowRun)> map{};
  };
  std::optional<Mapping> mapping{};
};

struct Difference {
  struct Image {
    std::string canonical{};
    std::string row{};
    auto operator<=>(const Image&) const = default;
  };

  std::string key{};
  RangeNumber range = 0;
  std::array<std::optional<Image>, 2> images{};  // by side; nothing where the row is not
};

class Comparison {
 public:
  explicit Comparison(Pairing pairing);

  // Starts again, for new snapshots. Only the rows that have differed so far are looked at.
  void recheck();

  // Nothing once it is done. Each side's answer is needed before there is a new question.
  [[nodiscard]] std::optional<Question> question(Side side) const;
  // True if that was the last answer to this question.
  bool take(Side side, const Answer& answer);

  [[nodiscard]] const Pairing& pairing() const { return pairing_; }
  [[nodiscard]] std::uint64_t source_rows() const { return source_rows_; }
  // Changes if the target's rows do.
  [[nodiscard]] std::uint64_t target_hash() const { return target_hash_; }
  [[nodiscard]] std::vector<Difference>& differences() { return differences_; }
  [[nodiscard]] const std::vector<Difference>& differences() const { return differences_; }
  // False if more differs than could be looked at.
  [[nodiscard]] bool is_complete() const { return is_complete_; }
  // Why a side could not be read; empty if both were.
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // The source columns in which two images differ.
  [[nodiscard]] ColumnList differing_columns(const Difference::Image& a,
                                             const Difference::Image& b) const;
  // Lines for people, about the first few differences.
  [[nodiscard]] std::vector<std::string> report() const;

 private:
  struct Entry {
    std::string key;
    Difference::Image image;
    RangeNumber range;
  };
  struct Suspect {
    RangeNumber range;
    std::uint64_t rows;
    std::uint64_t bytes;
  };
  struct Half {
    Scope scope{};
    std::optional<Digest> digest{};
    std::vector<Entry> entries{};
    bool has_answered = false;
  };

  [[nodiscard]] const Table& table(Side side) const {
    return side == kSource ? pairing_.source.table : pairing_.target;
  }
  [[nodiscard]] bool is_mapped(Side side) const { return side == kSource && pairing_.mapping; }
  void take_rows(Side side, RowRun rows);
  void compare_digests();
  void compare_rows();
  void choose_ranges();
  [[nodiscard]] std::string describe(const Difference& difference) const;

  Pairing pairing_;
  std::array<Half, 2> halves_;
  Question::Kind stage_ = Question::Kind::digest;
  bool is_done_ = false;
  std::vector<Suspect> suspects_;  // the ranges that have yet to be looked at, the first last
  int passes_ = 0;
  int steps_ = 0;  // how many questions each side has answered
  std::optional<std::set<std::pair<RangeNumber, std::string>>> rechecked_;

  std::uint64_t source_rows_ = 0;
  std::uint64_t target_hash_ = 0;
  std::vector<Difference> differences_;
  std::size_t difference_bytes_ = 0;
  bool is_complete_ = true;
  std::string failure_;
};

}  // namespace trailspan::snapshot
