// Counts of operations per table.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/model/record.h"

namespace trailspan::process {

// Those of inserts, updates and deletes are Operation's. The last five are in the order of
// mapping::Conflict.
enum class Counted : std::uint8_t {
  truncates,
  inserts,
  updates,
  deletes,
  discards,
  collisions,
  insert_row_exists,
  update_row_exists,
  update_row_missing,
  delete_row_exists,
  delete_row_missing
};
inline constexpr auto kConflictCounts = std::to_array(
    {Counted::insert_row_exists, Counted::update_row_exists, Counted::update_row_missing,
     Counted::delete_row_exists, Counted::delete_row_missing});

struct Counts {
  std::array<std::uint64_t, 11> numbers{};

  std::uint64_t& operator[](Counted kind) { return numbers[static_cast<std::size_t>(kind)]; }
  std::uint64_t operator[](Counted kind) const { return numbers[static_cast<std::size_t>(kind)]; }
  Counts& operator+=(const Counts& more);
  // A collision or a conflict is also counted as what it was meant to be.
  [[nodiscard]] std::uint64_t operations() const;
  [[nodiscard]] std::uint64_t conflicts() const;
  bool operator==(const Counts&) const = default;
};

// Since the process started, since midnight, since the full hour, since RESET and since the report.
enum class Period : std::uint8_t { total, daily, hourly, latest, report };

template <typename T>
struct PerPeriod : std::array<T, 5> {
  using std::array<T, 5>::operator[];
  T& operator[](Period period) { return (*this)[static_cast<std::size_t>(period)]; }
  const T& operator[](Period period) const { return (*this)[static_cast<std::size_t>(period)]; }
};

struct Flow {
  std::string trail{};  // that is written; empty for a replicat
  TableName source{};
  TableName target{};

  auto operator<=>(const Flow&) const = default;
};

// The counts at one moment.
struct Tally {
  Timestamp taken{};
  PerPeriod<Timestamp> since{};
  std::map<Flow, PerPeriod<Counts>> flows{};

  // In pieces that each fit a message.
  void encode(const std::function<void(const std::string&)>& out) const;
  void decode(std::string_view piece);
};

// Counts show only once their transaction is committed. Any thread may call tally() and
// operations(); the rest is for the thread that moves the data.
class Statistics {
 public:
  enum class Line : std::size_t {};
  using Uncommitted = std::vector<std::pair<Line, Counts>>;

  explicit Statistics(Timestamp start = wall_clock());

  Line line(const TableName& source, const TableName& target, const std::string& trail = {});
  void count(Line line, Operation operation, std::uint64_t rows = 1) {
    add(line, static_cast<Counted>(operation), rows);
  }
  // Of an operation that has been counted.
  void count_collision(Line line) { add(line, Counted::collisions, 1); }
  void count_conflict(Line line, Counted kind) { add(line, kind, 1); }
  void count_truncate(Line line) { add(line, Counted::truncates, 1); }
  void count_discard(Line line) { add(line, Counted::discards, 1); }
  // For an operation that has been counted, and is then not applied.
  void count_discard(Line line, Operation instead_of) {
    count_discard(line);
    --pending_[static_cast<std::size_t>(line)][static_cast<Counted>(instead_of)];
  }
  void commit(Timestamp time = wall_clock());
  void roll_back();
  // For a transaction that ends while the next is already being counted.
  Uncommitted take_uncommitted();
  void commit(const Uncommitted& counts);

  // Starts a period anew in the same step, if one is named.
  Tally tally(std::optional<Period> reset = {}, Timestamp time = wall_clock());
  [[nodiscard]] std::uint64_t operations() const;

 private:
  void add(Line line, Counted kind, std::uint64_t count) {
    Counts& counts = pending_[static_cast<std::size_t>(line)];
    if (counts == Counts{}) touched_.push_back(static_cast<std::size_t>(line));
    counts[kind] += count;
  }
  void add_to_totals(std::size_t line, const Counts& more);
  void follow_clock(Timestamp time);
  void restart(Period period, Timestamp time);

  std::vector<Counts> pending_;
  std::vector<std::size_t> touched_;

  mutable std::mutex mutex_;
  std::map<Flow, Line> lines_;
  std::vector<PerPeriod<Counts>> totals_;  // each other period has the total at which it began
  std::uint64_t operations_ = 0;
  PerPeriod<Timestamp> since_{};
  Timestamp next_hour_;
};

}  // namespace trailspan::process
