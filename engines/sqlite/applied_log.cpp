#include "engines/sqlite/applied_log.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <fstream>
#include <utility>

#include "common/base/text.h"
#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

// The number in their names is their format.
constexpr std::string_view kLog = "_trailspan_applied_1";
constexpr std::string_view kReaders = "-trailspan-1";
constexpr std::size_t kCellsPerCall = 100;  // SQLite limits a function's arguments

Path readers_of(const Path& database) { return Path{database} += kReaders; }

bool has_table(const Path& database, std::string_view name) {
  return !open_database(database, SqliteFile::Access::read)
              .text("SELECT 1 FROM main.sqlite_schema WHERE name = ?", {name})
              .empty();
}

// Checkpoints are left to the application and the replicat.
void write_briefly(const Path& path, const std::string& sql) {
  open_database(path, SqliteFile::Access::write)
      .run_script("PRAGMA wal_autocheckpoint = 0; " + sql);
}

// A file that is just being written, or cannot be read, counts as zero.
EntryNumber read_by_all(const Path& readers) {
  std::vector<EntryNumber> numbers;
  for (const std::string& name : disk().list(readers))
    std::ifstream{readers / name} >> numbers.emplace_back();
  return numbers.empty() ? 0 : std::ranges::min(numbers);
}

LogEntry read_entry(RecordReader& records, const TreeCell& cell) {
  const std::span<const Dynamic> row = records.read(cell);
  const bool is_sound = row.size() == 5 && std::holds_alternative<std::string_view>(row[1]) &&
                        std::holds_alternative<std::string_view>(row[2]) &&
                        std::holds_alternative<Blob>(row[3]) &&
                        std::holds_alternative<Blob>(row[4]);
  if (!is_sound) throw damaged(fmt::format("a row of {} makes no sense", kLog));
  return {cell.rowid,
          std::get<std::string_view>(row[1]),
          std::get<std::string_view>(row[2]),
          {std::get<Blob>(row[3]).bytes},
          {std::get<Blob>(row[4]).bytes}};
}

// Each definition, with the table that it belongs to.
std::set<std::pair<std::string, std::string>> definitions(SqliteFile& database) {
  std::set<std::pair<std::string, std::string>> found;
  database.run("SELECT tbl_name, sql FROM main.sqlite_schema", {},
               [&](SqliteRow row) { found.insert({row.bytes(), row.bytes()}); });
  return found;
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
  const Path folder = readers_of(database);
  std::error_code failure;
  if (exists(folder / capture, failure)) return;
  // A replicat of another user may have to read it.
  if (create_directory(folder, failure))
    permissions(folder, status(database.parent_path()).permissions(), failure);
  if (failure) {
    throw Error{{.failed = fmt::format("cannot create {}", folder.string()),
                 .cause = failure.message(),
                 .remedy = "Let this user write there. Or add GETREPLICATES, which needs no "
                           "such folder but takes what replicats write too."}};
  }
  report_log_read(database, capture, 0);
  disk().sync_folder(database.parent_path());
  // Waits out a replicat's transaction that has begun without the log.
  if (has_table(database, "_trailspan_checkpoints"))
    write_briefly(database, "BEGIN IMMEDIATE; ROLLBACK");
}

void unregister_log_reader(const Path& database, const std::string& capture) {
  const Path folder = readers_of(database);
  if (!exists(folder / capture)) return;
  for (const char* suffix : {".new", ""}) disk().remove(folder / (capture + suffix));
  std::error_code has_others;
  if (remove(folder, has_others) && has_table(database, kLog))
    write_briefly(database, fmt::format("DROP TABLE {}", kLog));
}

void report_log_read(const Path& database, const std::string& capture, EntryNumber read) {
  const Path file = readers_of(database) / capture;
  write_whole(file, std::to_string(read));
  permissions(file, status(database).permissions());
}

FileHeader LogReader::find(const Pages& pages) {
  const FileHeader header = FileHeader::read(pages);
  if (std::exchange(schema_cookie_, header.schema_cookie) != header.schema_cookie)
    root_ = find_root(pages, header, kLog);
  return header;
}

LogReader::Last LogReader::last(const Pages& pages) {
  const FileHeader header = find(pages);
  Last last;
  if (root_ == 0) return last;
  RecordReader records{pages, header};
  for_last_cell(pages, header, root_, [&](const TreeCell& cell) {
    last = {cell.rowid, std::string{read_entry(records, cell).tag}};
  });
  return last;
}

void LogReader::read(const Pages& pages, EntryNumber after,
                     const std::function<void(const LogEntry&)>& take) {
  const FileHeader header = find(pages);
  RecordReader records{pages, header};
  for_each_cell(pages, header, root_, [&](const TreeCell& cell) {
    if (cell.rowid > after) take(read_entry(records, cell));
  });
}

LogWriter::LogWriter(SqliteFile& database, const Path& path)
    : database_{database}, readers_{readers_of(path)} {
  sqlite3_create_function(database.raw(), "trailspan_cells", -1, SQLITE_UTF8, nullptr, append_cells,
                          nullptr, nullptr);
}

void LogWriter::begin() {
  if (is_kept_ != (!tag_.empty() && is_directory(readers_))) reset();
  if (is_kept_ && shortening_.due())
    database_.run(fmt::format("DELETE FROM {} WHERE number < ?", kLog), {read_by_all(readers_)});
}

void LogWriter::reset() {
  std::string drops;
  database_.run("SELECT name FROM sqlite_temp_schema WHERE type = 'trigger'", {},
                [&](SqliteRow row) {
                  drops += fmt::format("DROP TRIGGER temp.{};", quote_name(row.bytes()));
                });
  database_.run_script(drops);
  watched_.clear();
  is_kept_ = !tag_.empty() && is_directory(readers_);
  if (!is_kept_) return;
  database_.run(
      fmt::format("CREATE TABLE IF NOT EXISTS {} (number INTEGER PRIMARY KEY, tag TEXT, "
                  "name TEXT, old BLOB, new BLOB)",
                  kLog));
}

void LogWriter::watch_ddl(const std::function<void()>& run) {
  if (!is_kept_) return run();
  const auto before = definitions(database_);
  run();
  std::vector<std::pair<std::string, std::string>> changed;
  std::ranges::set_symmetric_difference(before, definitions(database_),
                                        std::back_inserter(changed));
  for (const auto& [table, sql] : changed)
    database_.run(fmt::format("INSERT INTO {} VALUES (NULL, ?, ?, x'', x'')", kLog), {tag_, table});
}

// Temporary triggers fire even though the connection has switched triggers off.
void LogWriter::watch(const std::string& table) {
  if (!is_kept_ || !watched_.insert(table).second) return;
  const Table definition = describe_layout(database_, table).table;
  const std::string old_row = image(definition, "old");
  const std::string new_row = image(definition, "new");
  for (const auto& [event, before, after] :
       {std::tuple<const char*, std::string, std::string>{"INSERT", "x''", new_row},
        {"UPDATE", old_row, new_row},
        {"DELETE", old_row, "x''"}}) {
    database_.run(
        fmt::format("CREATE TEMP TRIGGER {} AFTER {} ON main.{} BEGIN INSERT INTO {} VALUES (NULL, "
                    "{}, {}, {}, {}); END",
                    quote_name(fmt::format("{} {}", event, table)), event, quote_name(table), kLog,
                    quote_text(tag_), quote_text(table), before, after));
  }
}

}  // namespace trailspan::sqlite
