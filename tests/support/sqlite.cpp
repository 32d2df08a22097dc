#include "tests/support/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <stdexcept>

namespace trailspan::test {

SqliteDatabase::SqliteDatabase(const std::string& set_up) { query(set_up); }

sqlite3* SqliteDatabase::raw() {
  if (connection_) return connection_.get();
  sqlite3* opened = nullptr;
  sqlite3_open(path().c_str(), &opened);
  connection_ = {opened, sqlite3_close};
  sqlite3_busy_timeout(opened, 30'000);
  sqlite3_exec(opened, "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL", nullptr, nullptr,
               nullptr);
  return opened;
}

Rows SqliteDatabase::query(const std::string& sql) {
  Rows rows;
  const auto add = [](void* found, int columns, char** values, char** /*names*/) {
    std::string& text = static_cast<Rows*>(found)->emplace_back();
    for (int i = 0; i < columns; ++i) {
      text += fmt::format("{}{}", i > 0 ? "|" : "", values[i] != nullptr ? values[i] : "<null>");
    }
    return 0;
  };
  if (sqlite3_exec(raw(), sql.c_str(), add, &rows, nullptr) == SQLITE_OK) return rows;
  throw std::runtime_error{fmt::format("{} in: {:.300}", sqlite3_errmsg(raw()), sql)};
}

std::unique_ptr<Database> SqliteDatabase::connect() const {
  auto other = std::make_unique<SqliteDatabase>(*this);
  other->disconnect();
  return other;
}

Rows SqliteDatabase::rows(const std::string& table) {
  Rows all = query("SELECT * FROM " + table);
  std::ranges::sort(all);
  return all;
}

}  // namespace trailspan::test
