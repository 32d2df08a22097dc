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

  // `heading` is such as "Replicating from a.t to b.t".
  Line line(const std::string& heading);
  void count(Line line, Operation operation) { add(line, static_cast<std::size_t>(operation)); }
  void count_truncate(Line line) { add(line, kTruncates); }
  void commit();
  void roll_back();

  void print(const std::function<void(const std::string&)>& out) const;

 private:
  static constexpr std::size_t kTruncates = 0;  // the other places are Operation's numbers
  using Counts = std::array<std::uint64_t, 4>;

  void add(Line line, std::size_t kind) {
    Counts& counts = pending_[static_cast<std::size_t>(line)];
    if (counts == Counts{}) touched_.push_back(static_cast<std::size_t>(line));
    ++counts[kind];
  }

  std::vector<Counts> pending_;
  std::vector<std::size_t> touched_;

  Timestamp since_ = wall_clock();
  mutable std::mutex mutex_;
  std::map<std::string, Line> lines_;
  std::vector<Counts> totals_;
};

}  // namespace trailspan::process
