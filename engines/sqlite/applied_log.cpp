#include "engines/sqlite/applied_log.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <utility>

#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

// The number in their names is their format.
constexpr std::string_view kLog = "_trailspan_applied_1";
constexpr std::string_view kReaders = "_trailspan_readers_1";
constexpr std::size_t kCellsPerCall = 100;  // SQLite limits a function's arguments

bool is_kept(SqliteFile& database) {
  return !database.text("SELECT 1 FROM main.sqlite_schema WHERE name = ?", {kLog}).empty();
}

// Checkpoints are left to the application and the replicat.
SqliteFile open_to_write(const Path& path) {
  SqliteFile database = open_database(path, SqliteFile::Access::write);
  database.run_script("PRAGMA wal_autocheckpoint = 0");
  return database;
}

// trailspan_cells(row, value, ...) appends cells to an encoded row.
void append_cells(sqlite3_context* context, int count, sqlite3_value** values) {
  std::string row{std::get<Blob>(value_of(values[0])).bytes};
  for (int i = 1; i < count; ++i) encode_dynamic(ByteWriter{row}, value_of(values[i]));
  sqlite3_result_blob64(context, row.data(), row.size(), SQLITE_TRANSIENT);
}

std::string image(const Table& table, std::string_view which) {
  std::string call = "x''";
  std::vector<std::string> values;
  for (const Column& column : table.columns) {
    if (!column.withheld) values.push_back(fmt::format("{}.{}", which, quote_name(column.name)));
  }
  for (std::span rest{values}; !rest.empty();
       rest = rest.subspan(std::min(rest.size(), kCellsPerCall))) {
    call = fmt::format("trailspan_cells({}, {})", call,
                       join(rest.first(std::min(rest.size(), kCellsPerCall)), ", "));
  }
  return call;
}

}  // namespace

void register_log_reader(const Path& database, const std::string& capture) {
  SqliteFile file = open_to_write(database);
  if (is_kept(file) &&
      !file.text(fmt::format("SELECT 1 FROM {} WHERE capture = ?", kReaders), {capture}).empty())
    return;
  file.run_script(fmt::format(R"(
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS {} (number INTEGER PRIMARY KEY, name TEXT, old BLOB, new BLOB);
    CREATE TABLE IF NOT EXISTS {} (capture TEXT PRIMARY KEY, read INTEGER) WITHOUT ROWID)",
                              kLog, kReaders));
  file.run(fmt::format("INSERT OR IGNORE INTO {} VALUES (?, 0)", kReaders), {capture});
  file.run("COMMIT");
}

void unregister_log_reader(const Path& database, const std::string& capture) {
  if (SqliteFile reader = open_database(database, SqliteFile::Access::read); !is_kept(reader))
    return;
  SqliteFile file = open_to_write(database);
  file.run("BEGIN IMMEDIATE");
  file.run(fmt::format("DELETE FROM {} WHERE capture = ?", kReaders), {capture});
  if (file.text(fmt::format("SELECT 1 FROM {}", kReaders)).empty())
    file.run_script(fmt::format("DROP TABLE {}; DROP TABLE {}", kLog, kReaders));
  file.run("COMMIT");
}

bool shorten_log(const Path& database, const std::string& capture, EntryNumber read) {
  try {
    SqliteFile file = open_to_write(database);
    file.run_script("PRAGMA busy_timeout = 50; BEGIN IMMEDIATE");
    file.run(fmt::format("UPDATE {} SET read = ? WHERE capture = ?", kReaders), {read, capture});
    file.run_script(fmt::format("DELETE FROM {} WHERE number < (SELECT min(read) FROM {}); COMMIT",
                                kLog, kReaders));
    return true;
  } catch (const SqliteError& error) {
    if (error.recovery() != Recovery::retry) throw;
    return false;
  }
}

FileHeader LogReader::find(const Pages& pages) {
  const FileHeader header = FileHeader::read(pages);
  if (std::exchange(schema_cookie_, header.schema_cookie) != header.schema_cookie)
    root_ = find_root(pages, header, kLog);
  return header;
}

EntryNumber LogReader::last(const Pages& pages) {
  const FileHeader header = find(pages);
  return root_ == 0 ? 0 : last_rowid(pages, header, root_);
}

void LogReader::read(const Pages& pages, EntryNumber after,
                     const std::function<void(const LogEntry&)>& take) {
  const FileHeader header = find(pages);
  RecordReader records{pages, header};
  for_each_cell(pages, header, root_, [&](const TreeCell& cell) {
    if (cell.rowid <= after) return;
    const std::span<const Dynamic> row = records.read(cell);
    const bool is_sound = row.size() == 4 && std::holds_alternative<std::string_view>(row[1]) &&
                          std::holds_alternative<Blob>(row[2]) &&
                          std::holds_alternative<Blob>(row[3]);
    if (!is_sound) throw damaged(fmt::format("a row of {} makes no sense", kLog));
    take({cell.rowid,
          std::get<std::string_view>(row[1]),
          {std::get<Blob>(row[2]).bytes},
          {std::get<Blob>(row[3]).bytes}});
  });
}

LogWriter::LogWriter(SqliteFile& database) : database_{database} {
  sqlite3_create_function(database.raw(), "trailspan_cells", -1, SQLITE_UTF8, nullptr, append_cells,
                          nullptr, nullptr);
}

void LogWriter::reset() {
  std::string drops;
  database_.run("SELECT name FROM sqlite_temp_schema WHERE type = 'trigger'", {},
                [&](SqliteRow row) {
                  drops += fmt::format("DROP TRIGGER temp.{};", quote_name(row.bytes()));
                });
  database_.run_script(drops);
  watched_.clear();
  is_kept_ = is_kept(database_);
}

// Temporary triggers fire even though the connection has switched triggers off.
void LogWriter::watch(const std::string& table) {
  if (!is_on_ || !is_kept_ || !watched_.insert(table).second) return;
  const Table definition = describe_layout(database_, table).table;
  const std::string old_row = image(definition, "old");
  const std::string new_row = image(definition, "new");
  for (const auto& [event, before, after] :
       {std::tuple<const char*, std::string, std::string>{"INSERT", "x''", new_row},
        {"UPDATE", old_row, new_row},
        {"DELETE", old_row, "x''"}}) {
    database_.run(
        fmt::format("CREATE TEMP TRIGGER {} AFTER {} ON main.{} BEGIN INSERT INTO {} VALUES (NULL, "
                    "{}, {}, {}); END",
                    quote_name(fmt::format("{} {}", event, table)), event, quote_name(table), kLog,
                    quote_text(table), before, after));
  }
}

}  // namespace trailspan::sqlite
