// Gives each change of a two-way table the version that its trigger has stored for it.
//
// A trigger fires after its row is written, on some engines only once the whole statement is over.
// So changes wait here, on disk if they are many, and are passed on as their versions come. A
// change of key becomes a delete and an insert, since the other site knows two rows.
#pragma once

#include <array>
#include <functional>
#include <set>

#include "common/model/record.h"
#include "common/sqlite/sqlite.h"

namespace trailspan {

class VersionPairer {
 public:
  // The same for a table and the table of its versions.
  enum class Owner : std::int64_t {};
  using Emit = std::function<void(const Change&)>;

  VersionPairer();

  // It has whole old rows, and its table lasts for as long as this object.
  void hold(Owner owner, const Change& change);
  // Takes a new row of a table of versions; see TargetTable::versions.
  void release(Owner owner, const Table& versions, Row row, const Emit& emit);
  // A trigger has marked each row of a truncated table as deleted. Passes on those deletes.
  void release_truncated(Owner owner, const Table& table, const Emit& emit);
  // At the commit, or at DDL. What no trigger has seen goes without a version.
  void finish(const Emit& emit);

 private:
  void hold(Owner owner, const Table& table, Row before, Row after);
  std::string key_of(const Table& table, Row row, const ColumnList& columns);
  Change read(SqliteRow row, Version version);

  SqliteFile file_;
  SqliteStatement insert_;
  SqliteStatement take_;
  SqliteStatement insert_lone_;
  SqliteStatement leftovers_;
  std::array<SqliteStatement, 2> clear_;
  std::vector<const Table*> tables_;  // that the waiting changes name by their places here
  std::set<Table> keyed_by_text_;
  bool is_used_ = false;
  std::vector<Cell> cells_;
};

}  // namespace trailspan
