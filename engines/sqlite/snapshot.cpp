#include "engines/sqlite/snapshot.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include "common/base/stop.h"
#include "engines/sqlite/coverage.h"
#include "engines/sqlite/database_file.h"
#include "engines/sqlite/layout.h"
#include "engines/sqlite/outline.h"

namespace trailspan::sqlite {
namespace {

class SqliteSnapshot final : public Snapshot {
 public:
  SqliteSnapshot(SqliteFile database, const mapping::Rules& rules, std::string csn)
      : database_{std::move(database)}, csn_{std::move(csn)} {
    stub_collations(database_);
    database_.run("BEGIN");
    for (const TableName& name :
         find_coverage(database_, mapping::TablePattern::everything()).tables) {
      if (!rules.selects(name)) continue;
      tables_.push_back(
          {describe_layout(database_, name.name).table,
           std::stoull(database_.text("SELECT count(*) FROM " + quote_name(name.name)))});
    }
  }

  [[nodiscard]] std::string csn() const override { return csn_; }
  [[nodiscard]] std::string shared_name() const override { return {}; }
  [[nodiscard]] const std::vector<ListedTable>& tables() const override { return tables_; }

  void scan(const Table& table, const std::function<void(RowRun)>& take) override {
    std::string run;
    std::uint64_t count = 0;
    const auto pass_on = [&] {
      take({run, std::exchange(count, 0)});
      recycle(run);
    };
    database_.run(select_all(table), {}, [&](SqliteRow row) {
      for (const Column& column : table.columns) {
        const Dynamic value = row.value();
        column.withheld ? Cell{}.encode(ByteWriter{run}) : encode_dynamic(ByteWriter{run}, value);
      }
      ++count;
      if (run.size() >= kRunSize) pass_on();
    });
    if (count > 0) pass_on();
  }

  Outline outline(const Table& table) override { return read_outline(database_, table); }

 private:
  SqliteFile database_;
  std::string csn_;
  std::vector<ListedTable> tables_;
};

SqliteFile private_copy(SqliteFile& database) {
  SqliteFile copy = SqliteFile::temporary();
  sqlite3_backup* const backup = sqlite3_backup_init(copy.raw(), "main", database.raw(), "main");
  const int result = backup != nullptr ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
  sqlite3_backup_finish(backup);
  if (result != SQLITE_DONE) throw SqliteError{copy.raw(), database.name()};
  return copy;
}

}  // namespace

std::unique_ptr<Snapshot> make_snapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                                        Snapshot::Anchor /*anchor*/) {
  SqliteFile database = open_database(locate(address), SqliteFile::Access::read);
  // Without a log, a reader keeps every writer out. Copying is the quickest way to read.
  if (database.text("PRAGMA journal_mode") != "wal") database = private_copy(database);
  return std::make_unique<SqliteSnapshot>(std::move(database), rules, "");
}

std::unique_ptr<Snapshot> copy_shadow(const Pages& shadow, const Path& path,
                                      const mapping::Rules& rules, std::string csn) {
  constexpr std::size_t kJournalKind = 18;  // two bytes of the file's header; 1 says "no log"
  disk().remove(path);
  const auto file = disk().open(path, OpenMode::write);
  SqliteFile copy{path, SqliteFile::Access::read};
  disk().remove(path);

  std::string buffer;
  std::string run;
  std::uint64_t written = 0;
  for (PageNumber page = 1; page <= shadow.page_count(); ++page) {
    run += shadow.read(page, buffer);
    if (page == 1) run.replace(kJournalKind, 2, "\1\1");
    if (run.size() < kMegabyte && page < shadow.page_count()) continue;
    file->write_at(std::exchange(written, written + run.size()), run);
    run.clear();
    throw_if_stop_requested();
  }
  return std::make_unique<SqliteSnapshot>(std::move(copy), rules, std::move(csn));
}

}  // namespace trailspan::sqlite
