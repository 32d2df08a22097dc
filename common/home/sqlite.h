// The little of SQLite that the catalog needs.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "common/base/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace trailspan::home {

class SqliteRow {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_{statement} {}
  // Each reads the next column.
  std::int64_t integer();
  std::string bytes();

 private:
  sqlite3_stmt* statement_;
  int column_ = 0;
};

struct Blob {
  std::string_view bytes;
};

class SqliteFile {
 public:
  using Value = std::variant<std::int64_t, std::string_view, Blob>;

  explicit SqliteFile(Path path);

  void run_script(const std::string& sql);
  // Runs one statement, and returns the number of rows that it changed.
  int run(const char* sql, std::initializer_list<Value> values,
          const std::function<void(SqliteRow)>& each_row = {});

 private:
  struct Close {
    void operator()(sqlite3* database) const noexcept;
    void operator()(sqlite3_stmt* statement) const noexcept;
  };

  void check(int result) const;

  Path path_;
  std::unique_ptr<sqlite3, Close> database_;
};

}  // namespace trailspan::home
