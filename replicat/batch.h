// Row changes that have been read from the trail and not yet sent to the target, in source order.
#pragma once

#include <algorithm>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "replicat/router.h"

namespace trailspan::replicat {

// Where a change came from, for an operator who has to find it.
struct Origin {
  std::string_view csn{};
  trail::Position start{};  // just before its transaction
  std::string_view transaction_id{};
  Timestamp time{};
};

inline constexpr std::size_t kNoAttempt = SIZE_MAX;

// Each key cell is known in the images that the change has. Without a key, every cell is.
struct PendingChange {
  const Destination* destination = nullptr;
  Operation operation = Operation::insert;
  RowChange row{};
  const Origin* origin = nullptr;
  std::size_t attempt = kNoAttempt;  // see Attempts
  Version version{};
  std::uint64_t ordinal = 0;  // see Provenance
};

// Hashes and compares rows by their key cells.
struct ByKey {
  using is_avalanching = void;

  const ColumnList* key;

  std::size_t operator()(const Cell* row) const {
    std::uint64_t hash = 0;
    for (const std::size_t column : *key) hash = checksum(row[column].value(), hash);
    return hash;
  }
  bool operator()(const Cell* a, const Cell* b) const {
    return a == b || std::ranges::all_of(*key, [&](std::size_t i) { return a[i] == b[i]; });
  }
};

class Batch {
 public:
  // Names the transaction that the following changes belong to.
  void begin(const Begin& begin, const trail::Position& start);
  // Of the following changes, until the next transaction.
  void number(std::uint64_t ordinal) { ordinal_ = ordinal; }
  [[nodiscard]] std::uint64_t ordinal() const { return ordinal_; }
  void add(const Destination& destination, const Change& change, std::size_t attempt = kNoAttempt);
  // With changes whose cells are in this batch.
  void replace(std::vector<PendingChange> changes) { changes_ = std::move(changes); }
  void clear();

  [[nodiscard]] std::span<const PendingChange> changes() const { return changes_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  // Room for one row, which lasts until clear().
  std::span<Cell> allocate_row(std::size_t columns);
  // Likewise.
  std::string_view keep(std::string_view bytes);

 private:
  std::span<Cell> keep(Row row, std::size_t columns);

  std::pmr::monotonic_buffer_resource memory_;
  std::size_t bytes_ = 0;
  std::vector<PendingChange> changes_;
  std::uint64_t ordinal_ = 0;
  expression::Occasion transaction_;
  trail::Position start_;
  const Origin* origin_ = nullptr;  // of those two, once a change has needed it
};

}  // namespace trailspan::replicat
