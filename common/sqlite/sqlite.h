// The SQLite library, as the catalog and the SQLite engine both use it.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>

#include "common/base/files.h"
#include "common/model/dynamic.h"

struct sqlite3;
struct sqlite3_stmt;
struct sqlite3_value;

namespace trailspan {

class SqliteError : public Error {
 public:
  // About the connection's last call.
  explicit SqliteError(sqlite3* connection, const std::string& name);
  // The fault lies with the row that was being written, and not with the database.
  [[nodiscard]] bool rejects_row() const;
  // The extended one.
  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

// Valid for as long as SQLite's own value.
Dynamic value_of(sqlite3_value* value);

// Each call reads the next column.
class SqliteRow {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_{statement} {}
  std::int64_t integer();
  std::string bytes();
  // Valid until the statement moves on.
  Dynamic value();

 private:
  sqlite3_stmt* statement_;
  int column_ = 0;
};

class SqliteStatement {
 public:
  using EachRow = std::function<void(SqliteRow)>;

  // Only the first statement of `sql` counts.
  SqliteStatement(sqlite3* connection, std::string name, const std::string& sql);

  // Returns the number of rows that it changed.
  std::uint64_t run(std::span<const Dynamic> values = {}, const EachRow& each_row = {});

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  std::string name_;
  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
};

class SqliteFile {
 public:
  enum class Access : std::uint8_t { read, write, create };

  SqliteFile(const Path& path, Access access);
  // Private to this object. It stays in memory until it is large.
  static SqliteFile temporary() { return {{}, Access::create}; }

  void run_script(const std::string& sql);
  SqliteStatement prepare(const std::string& sql) { return {raw(), name_, sql}; }
  std::uint64_t run(const std::string& sql, std::initializer_list<Dynamic> values = {},
                    const SqliteStatement::EachRow& each_row = {}) {
    return prepare(sql).run({values.begin(), values.size()}, each_row);
  }
  // The first column of the last row; empty if there is none.
  std::string text(const std::string& sql, std::initializer_list<Dynamic> values = {});

  [[nodiscard]] sqlite3* raw() const { return connection_.get(); }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  struct Close {
    void operator()(sqlite3* connection) const noexcept;
  };

  std::string name_;
  std::unique_ptr<sqlite3, Close> connection_;
};

}  // namespace trailspan
