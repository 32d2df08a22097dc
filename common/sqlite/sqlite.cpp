#include "common/sqlite/sqlite.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <mutex>

#include "common/model/record.h"

namespace trailspan {
namespace {

constexpr int kBusyMilliseconds = 5000;
constexpr int kSavepointMemory = 32 * kMegabyte;

Error explain(sqlite3* connection, const std::string& name) {
  Explanation explanation{.failed = fmt::format("cannot use {}", name),
                          .cause = sqlite3_errmsg(connection)};
  Recovery recovery = Recovery::needs_operator;
  switch (sqlite3_errcode(connection)) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
      recovery = Recovery::retry;
      explanation.remedy =
          "Another program holds a lock on it. If that lasts, check that the program "
          "does not use locking_mode = EXCLUSIVE.";
      break;
    case SQLITE_FULL:
      recovery = Recovery::retry;
      explanation.remedy = "Free some space on its disk.";
      break;
    case SQLITE_NOTADB:
      explanation.remedy = "Check the path. An encrypted database cannot be used.";
      break;
    case SQLITE_CORRUPT:
      explanation.remedy = "Check it with PRAGMA integrity_check, and restore it from a backup.";
      break;
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_IOERR:
      explanation.remedy = "Check the path and the disk, and that this user may write there.";
      break;
    default:
      break;
  }
  return {recovery, explanation};
}

// SQLite takes a null pointer for NULL, even with a size of zero.
const char* data_of(std::string_view bytes) { return bytes.empty() ? "" : bytes.data(); }

int bind(sqlite3_stmt* statement, int place, const Dynamic& value) {
  return std::visit(
      Overloaded{[&](std::monostate) { return sqlite3_bind_null(statement, place); },
                 [&](std::int64_t number) { return sqlite3_bind_int64(statement, place, number); },
                 [&](double real) { return sqlite3_bind_double(statement, place, real); },
                 [&](std::string_view text) {
                   return sqlite3_bind_text64(statement, place, data_of(text), text.size(), nullptr,
                                              SQLITE_UTF8);
                 },
                 [&](Blob blob) {
                   return sqlite3_bind_blob64(statement, place, data_of(blob.bytes),
                                              blob.bytes.size(), nullptr);
                 }},
      value);
}

}  // namespace

SqliteError::SqliteError(sqlite3* connection, const std::string& name)
    : Error{explain(connection, name)}, code_{sqlite3_extended_errcode(connection)} {}

bool SqliteError::rejects_row() const {
  const int primary = code_ & 0xFF;
  return primary == SQLITE_CONSTRAINT || primary == SQLITE_MISMATCH || primary == SQLITE_TOOBIG ||
         primary == SQLITE_ERROR;
}

std::int64_t SqliteRow::integer() { return sqlite3_column_int64(statement_, column_++); }

std::string SqliteRow::bytes() {
  const Dynamic found = value();
  if (const auto* text = std::get_if<std::string_view>(&found)) return std::string{*text};
  if (const auto* number = std::get_if<std::int64_t>(&found)) return std::to_string(*number);
  return std::holds_alternative<Blob>(found) ? std::string{std::get<Blob>(found).bytes} : "";
}

// No connection is shared between threads, so a column's value needs no protection.
Dynamic SqliteRow::value() { return value_of(sqlite3_column_value(statement_, column_++)); }

Dynamic value_of(sqlite3_value* value) {
  const auto view = [&](const void* data) {
    return std::string_view{static_cast<const char*>(data),
                            static_cast<std::size_t>(sqlite3_value_bytes(value))};
  };
  switch (sqlite3_value_type(value)) {
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    case SQLITE_TEXT:
      return view(sqlite3_value_text(value));
    case SQLITE_BLOB:
      return Blob{view(sqlite3_value_blob(value))};
    default:
      return {};
  }
}

void SqliteStatement::Finalize::operator()(sqlite3_stmt* statement) const noexcept {
  sqlite3_finalize(statement);
}

SqliteStatement::SqliteStatement(sqlite3* connection, std::string name, const std::string& sql)
    : name_{std::move(name)} {
  sqlite3_stmt* prepared = nullptr;
  const int result = sqlite3_prepare_v2(connection, sql.c_str(), -1, &prepared, nullptr);
  statement_.reset(prepared);
  if (result != SQLITE_OK) throw SqliteError{connection, name_};
}

std::uint64_t SqliteStatement::run(std::span<const Dynamic> values, const EachRow& each_row) {
  sqlite3* const connection = sqlite3_db_handle(statement_.get());
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> running{statement_.get(),
                                                                        sqlite3_reset};
  int place = 0;
  for (const Dynamic& value : values) {
    if (bind(running.get(), ++place, value) != SQLITE_OK) throw SqliteError{connection, name_};
  }
  int result = SQLITE_OK;
  while ((result = sqlite3_step(running.get())) == SQLITE_ROW) {
    if (each_row) each_row(SqliteRow{running.get()});
  }
  if (result != SQLITE_DONE) throw SqliteError{connection, name_};
  return static_cast<std::uint64_t>(sqlite3_changes64(connection));
}

void SqliteFile::Close::operator()(sqlite3* connection) const noexcept {
  sqlite3_close_v2(connection);
}

SqliteFile::SqliteFile(const Path& path, Access access)
    : name_{path.empty() ? "a temporary database" : path.string()} {
  static std::once_flag configured;
  std::call_once(configured, [] {
    // A savepoint copies each page that is changed under it. Those of one batch stay in memory.
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, kSavepointMemory);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);  // or every allocation takes a lock
  });

  int flags = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  if (access == Access::create) flags |= SQLITE_OPEN_CREATE;
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(path.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (result != SQLITE_OK) throw SqliteError{opened, name_};
  sqlite3_busy_timeout(opened, kBusyMilliseconds);
}

void SqliteFile::run_script(const std::string& sql) {
  if (sqlite3_exec(raw(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw SqliteError{raw(), name_};
  }
}

std::string SqliteFile::text(const std::string& sql, std::initializer_list<Dynamic> values) {
  std::string found;
  run(sql, values, [&](SqliteRow row) { found = row.bytes(); });
  return found;
}

}  // namespace trailspan
