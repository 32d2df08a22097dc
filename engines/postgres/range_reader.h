// Reads a table's rows as of a shared snapshot, several ranges of pages at a time.
//
// Ranges are of pages, so they depend on no key and no collation. Each is read in a transaction of
// its own, so DDL waits for one range at most; the next range then notices what it did.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "common/model/row.h"
#include "engines/postgres/types.h"

namespace trailspan::postgres {

struct ReadPlan {
  // The table itself, or one of its partitions.
  struct Part {
    Oid id = 0;
    std::string name{};  // quoted
    std::uint64_t pages = 0;
  };
  struct Field {
    bool is_read = true;
    std::size_t prefix = 0;  // bytes to drop from the front of the value
  };

  void add(const Column& column, const Type& type);

  TableName name{};
  std::vector<Part> parts{};
  std::vector<Field> fields{};  // one per column
  std::vector<std::string> expressions{};
};

// Begins a read-only transaction in the snapshot of that name, or in a new one.
std::string join_snapshot(const std::string& name);

class RangeReader {
 public:
  RangeReader(const DatabaseAddress& address, const std::string& snapshot)
      : address_{address}, snapshot_{snapshot} {}

  // Rows come in the order of their pages, which keeps the copy as well clustered as the table.
  void read(const ReadPlan& plan, const std::function<void(RowRun)>& take);

 private:
  struct Range;
  struct Lane;

  Lane start(const ReadPlan& plan, const Range& range);

  const DatabaseAddress& address_;
  const std::string& snapshot_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace trailspan::postgres
