// Some tables of a database as they were at one moment, for as long as this object lives.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "common/model/row.h"
#include "engines/api/outline.h"

namespace trailspan {

struct ListedTable {
  Table table{};
  std::uint64_t rows = 0;  // an estimate
};

// One thread at a time may use it. It holds up no writer. After an Error that may be retried, as
// when DDL has rewritten a table under it, it is spent.
class Snapshot {
 public:
  // Large enough for what a target spends on each bulk write not to count.
  static constexpr std::size_t kRunSize = 3 * kMegabyte;

  // Ties a snapshot to the log, which takes a wait for open transactions.
  enum class Anchor : std::uint8_t { none, log };

  virtual ~Snapshot() = default;

  // It holds the transactions up to this one, and no other. Empty if it is tied to no log.
  [[nodiscard]] virtual std::string csn() const = 0;
  // What the database's own tools call it; empty if they cannot share it.
  [[nodiscard]] virtual std::string shared_name() const = 0;
  // The tables that capture would take under the same rules, with the same columns, by name.
  [[nodiscard]] virtual const std::vector<ListedTable>& tables() const = 0;

  // Passes on every row, in runs of about kRunSize that last until `take` returns.
  virtual void scan(const Table& table, const std::function<void(RowRun)>& take) = 0;
  virtual Outline outline(const Table& table) = 0;
  // Whether its updates and deletes would now be logged without the old values of other columns.
  virtual bool logs_only_key(const Table& /*table*/) { return false; }
};

}  // namespace trailspan
