// How a table's rows are stored. We parse no SQL: SQLite itself is asked about the table.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/sqlite/sqlite.h"
#include "engines/sqlite/pages.h"

namespace trailspan::sqlite {

// What SQLite turns a value into on its way into a column.
enum class Affinity : std::uint8_t { none, text, numeric, real };

struct UniqueIndex {
  ColumnList columns{};
  // It covers every row, and compares plain columns in one of SQLite's own ways.
  bool is_plain = true;
  bool is_primary = false;

  bool operator==(const UniqueIndex&) const = default;
};

struct Layout {
  struct Storage {
    std::optional<std::size_t> field{};  // in the record; none for a virtual column or the rowid
    Affinity affinity = Affinity::none;
    bool generated = false;
    std::string missing{};  // the encoded cell for a record that is older than the column

    bool operator==(const Storage&) const = default;
  };

  Table table{};
  std::vector<Storage> storage{};  // one per column
  bool has_rowids = true;
  std::optional<std::size_t> rowid_column{};
  // It may hold NULLs, and several rows then share it. If it may not, it is the table's key.
  ColumnList primary_key{};
  std::vector<UniqueIndex> unique_indexes{};

  bool operator==(const Layout&) const = default;
};

// Lets a connection that never compares values use tables with the application's own collations.
void stub_collations(SqliteFile& database);

// Of a table of an open database.
Layout describe_layout(SqliteFile& database, const std::string& table);

// A row of sqlite_schema.
struct SchemaEntry {
  std::int64_t rowid = 0;
  std::string name{};
  PageNumber root = 0;
  std::vector<std::string> statements{};  // its CREATE TABLE, then its CREATE UNIQUE INDEXes
};

// The ordinary tables of one state of a database.
std::vector<SchemaEntry> read_schema(const Pages& pages, const FileHeader& header);
// Any row of sqlite_schema that has a statement.
struct SchemaObject {
  std::string type{};  // in upper case
  std::string name{};
  std::string table{};
  std::string sql{};
};
// In the order of their creation.
std::vector<SchemaObject> read_objects(const Pages& pages, const FileHeader& header);
// In a scratch database. What only the application could supply need not exist.
void run_with_stubs(SqliteFile& scratch, const std::string& sql);
// Of any table, ours included; 0 if it is not there.
PageNumber find_root(const Pages& pages, const FileHeader& header, std::string_view table);
// Runs its statements in a scratch database.
Layout describe_layout(const SchemaEntry& entry);

}  // namespace trailspan::sqlite
