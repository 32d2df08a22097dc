#include "common/home/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include "common/model/record.h"

namespace trailspan::home {

std::int64_t SqliteRow::integer() { return sqlite3_column_int64(statement_, column_++); }

std::string SqliteRow::bytes() {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  const auto size = static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++));
  return size == 0 ? std::string{} : std::string{data, size};
}

void SqliteFile::Close::operator()(sqlite3* database) const noexcept { sqlite3_close(database); }

void SqliteFile::Close::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

SqliteFile::SqliteFile(Path path) : path_{std::move(path)} {
  sqlite3* opened = nullptr;
  const int result = sqlite3_open(path_.c_str(), &opened);
  database_.reset(opened);
  check(result);
  check(sqlite3_busy_timeout(opened, 10'000));
}

void SqliteFile::run_script(const std::string& sql) {
  check(sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

int SqliteFile::run(const char* sql, std::initializer_list<Value> values,
                    const std::function<void(SqliteRow)>& each_row) {
  sqlite3_stmt* prepared = nullptr;
  check(sqlite3_prepare_v2(database_.get(), sql, -1, &prepared, nullptr));
  const std::unique_ptr<sqlite3_stmt, Close> statement{prepared};
  int place = 0;
  const Overloaded bind{
      [&](std::int64_t number) { return sqlite3_bind_int64(prepared, place, number); },
      [&](std::string_view text) {
        return sqlite3_bind_text64(prepared, place, text.data(), text.size(), nullptr, SQLITE_UTF8);
      },
      [&](Blob blob) {
        return sqlite3_bind_blob64(prepared, place, blob.bytes.data(), blob.bytes.size(), nullptr);
      }};
  for (const Value& value : values) {
    ++place;
    check(std::visit(bind, value));
  }
  int result = SQLITE_OK;
  while ((result = sqlite3_step(prepared)) == SQLITE_ROW) each_row(SqliteRow{prepared});
  check(result);
  return sqlite3_changes(database_.get());
}

void SqliteFile::check(int result) const {
  if (result == SQLITE_OK || result == SQLITE_DONE) return;
  const bool passing = result == SQLITE_FULL || result == SQLITE_BUSY;
  throw Error{passing ? Recovery::retry : Recovery::needs_operator,
              {.failed = fmt::format("cannot use the catalog {}", path_.string()),
               .cause = sqlite3_errmsg(database_.get()),
               .remedy = "Check the disk's free space and the file's owner; if it is damaged, "
                         "restore it from a backup."}};
}

}  // namespace trailspan::home
