// Turns the rows that left a table in one commit, and those that entered it, into changes.
//
// A commit has no order of statements, so we make one that every copy of the table accepts:
// deletes, then updates, then inserts. An update whose old unique value goes to another updated row
// could fit nowhere in that order, so it becomes a delete and an insert.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "common/model/record.h"
#include "engines/sqlite/layout.h"

namespace trailspan::sqlite {

class RowMatcher {
 public:
  // `renumbered`: rowids may have changed with nothing else, as in VACUUM, and so identify nothing.
  RowMatcher(const Layout& layout, bool renumbered, RecordSink& sink)
      : layout_{layout}, renumbered_{renumbered}, sink_{sink} {}

  // What one rowid held before and after. An empty row stands for none.
  void add(std::int64_t rowid, Row before, Row after);
  void finish();

 private:
  struct Entry {
    std::string key{};
    bool is_new = false;
    std::string row{};

    auto operator<=>(const Entry&) const = default;
  };
  using Visit = std::function<void(Row before, Row after)>;

  void store(std::int64_t rowid, Row row, bool is_new);
  void spill();
  void for_each_change(const Visit& visit);
  // Calls `visit` with a hash of the old and the new value of each unique index that may have
  // changed.
  void for_each_unique_change(Row before, Row after,
                              const std::function<void(std::uint64_t, std::uint64_t)>& visit);
  Row without_unchanged(Row before, Row after);
  void emit(Row before, Row after);

  const Layout& layout_;
  bool renumbered_;
  RecordSink& sink_;
  std::vector<Entry> entries_;
  std::size_t bytes_ = 0;
  std::uint64_t count_ = 0;
  std::optional<SqliteFile> spilled_;  // takes the entries once they are many
  std::vector<Cell> old_cells_;
  std::vector<Cell> new_cells_;
  std::string shortened_;
};

}  // namespace trailspan::sqlite
