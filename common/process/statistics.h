// Counts of operations per table, since the process started.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "common/model/record.h"

namespace trailspan::process {

// Counts show only once their transaction is committed. Any thread may call print(); the rest is
// for the thread that moves the data.
class Statistics {
 public:
  enum class Line : std::size_t {};

  Line line(const TableName& source, const TableName& target, bool is_applied = true);
  void count(Line line, Operation operation, std::uint64_t rows = 1) {
    add(line, static_cast<std::size_t>(operation), rows);
  }
  // Of an operation that has been counted.
  void count_collision(Line line) { add(line, kCollisions, 1); }
  void count_truncate(Line line) { add(line, kTruncates, 1); }
  void commit();
  void roll_back();

  void print(const std::function<void(const std::string&)>& out) const;

 private:
  // The places in between are Operation's numbers.
  static constexpr std::size_t kTruncates = 0;
  static constexpr std::size_t kCollisions = 4;
  using Counts = std::array<std::uint64_t, 5>;

  void add(Line line, std::size_t kind, std::uint64_t count) {
    Counts& counts = pending_[static_cast<std::size_t>(line)];
    if (counts == Counts{}) touched_.push_back(static_cast<std::size_t>(line));
    counts[kind] += count;
  }

  std::vector<Counts> pending_;
  std::vector<std::size_t> touched_;

  Timestamp since_ = wall_clock();
  mutable std::mutex mutex_;
  std::map<std::string, Line> lines_;
  std::vector<Counts> totals_;
};

}  // namespace trailspan::process
