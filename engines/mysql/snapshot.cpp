#include "engines/mysql/snapshot.h"

#include <fmt/format.h>

#include <numeric>

#include "engines/mysql/failover.h"
#include "engines/mysql/obstacles.h"
#include "engines/mysql/row_writer.h"

namespace trailspan::mysql {
namespace {

constexpr const char* kBegin =
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT "
    "SNAPSHOT, READ ONLY";

// The lock would wait for such a statement, and everyone else for the lock.
constexpr const char* kSlowSessions = R"(
  SELECT id FROM information_schema.processlist
  WHERE command IN ('Query', 'Execute') AND info IS NOT NULL AND time > 1)";

// MariaDB pairs each snapshot with a place in its binlog.
Place begin_paired(Connection& connection) {
  const Result status =
      connection.execute(fmt::format("{}; SHOW STATUS LIKE 'binlog_snapshot_%'", kBegin));
  return {status.rows.at(0).at(1), parse_number(status.rows.at(1).at(1)).value_or(0)};
}

// MySQL does so only while no one can commit.
Place begin_under_lock(Connection& connection) {
  if (const Result slow = connection.execute(kSlowSessions); !slow.rows.empty()) {
    throw Error{Recovery::retry,
                {.failed = fmt::format("cannot take a snapshot of {}", connection.name()),
                 .cause = fmt::format("session {} is running a long statement", slow.text()),
                 .remedy = "Try again when it has ended."}};
  }
  Connection locker{connection.address()};
  locker.execute("SET lock_wait_timeout = 1; FLUSH TABLES WITH READ LOCK");
  connection.execute(kBegin);
  Place place = end_of_binlog(locker);
  locker.execute("UNLOCK TABLES");
  return place;
}

class MysqlSnapshot final : public Snapshot {
 public:
  MysqlSnapshot(const DatabaseAddress& address, const mapping::Rules& rules, Anchor anchor)
      : connection_{address}, charsets_{address} {
    // Definitions have no snapshot, so they must be the same on both sides of its start.
    Catalog before = Catalog::read(connection_, rules);
    do {
      begin(anchor);
      catalog_ = Catalog::read(connection_, rules);
    } while (std::exchange(before, catalog_) != catalog_);
    list();
  }

  [[nodiscard]] std::string csn() const override { return csn_; }
  [[nodiscard]] std::string shared_name() const override { return {}; }
  [[nodiscard]] const std::vector<ListedTable>& tables() const override { return tables_; }

  void scan(const Table& table, const std::function<void(RowRun)>& take) override {
    const Definition definition = define(table.name);
    require_transactions(definition);
    ColumnList columns(definition.fields.size());
    std::iota(columns.begin(), columns.end(), 0);
    const RowSelection selection{definition, std::move(columns), charsets_};
    hold(table.name);
    std::string run;
    std::uint64_t count = 0;
    const auto flush = [&] {
      if (count > 0) take({run, std::exchange(count, 0)});
      run.clear();
    };
    connection_.stream(
        selection.sql(),
        [&](std::span<const Cell> cells) {
          selection.append(run, cells);
          ++count;
          if (run.size() >= kRunSize) flush();
        },
        [](const Result&) {});
    connection_.execute(kRelease);
    flush();
  }

  Outline outline(const Table& table) override { return define(table.name).outline; }

  bool logs_only_key(const Table& /*table*/) override {
    return connection_.execute("SELECT @@global.binlog_row_image").text() == "MINIMAL";
  }

 private:
  // Or the application's DDL would wait for as long as the snapshot lasts.
  static constexpr const char* kRelease = "ROLLBACK TO unlocked";

  void begin(Anchor anchor) {
    connection_.execute("ROLLBACK");
    if (anchor == Anchor::none) {
      connection_.execute(kBegin);
    } else {
      require_row_logging(connection_);
      const Place place = (connection_.is_mariadb() ? begin_paired : begin_under_lock)(connection_);
      csn_ = place.csn_before(read_shift(connection_));
    }
    connection_.execute("SAVEPOINT unlocked");
  }

  void list() {
    std::map<std::string, std::uint64_t> sizes;
    for (const auto& row : connection_
                               .execute("SELECT table_name, table_rows FROM "
                                        "information_schema.tables WHERE table_schema = database()")
                               .rows)
      sizes[row[0]] = parse_number(row[1]).value_or(0);
    connection_.execute(kRelease);
    for (const auto& [name, body] : catalog_.tables) {
      if (!body.empty())
        tables_.push_back({define({connection_.database(), name}).table(), sizes[name]});
    }
  }

  [[nodiscard]] Definition define(const TableName& name) const {
    return Definition::parse(name, connection_.engine(), catalog_.tables.at(name.name));
  }

  // Keeps DDL off the table, and makes sure that none has come since the snapshot began.
  void hold(const TableName& name) {
    try {
      connection_.execute(fmt::format("{}; SELECT 1 FROM {} LIMIT 0", kRelease, quote_table(name)));
    } catch (const DatabaseError& error) {
      if (!error.is_missing_table()) throw;
    }
    if (read_table_body(connection_, name) == catalog_.tables.at(name.name)) return;
    throw Error{
        Recovery::retry,
        {.failed = fmt::format("table {} was altered before it had been read", name.text())}};
  }

  Connection connection_;
  Charsets charsets_;
  Catalog catalog_;
  std::string csn_;
  std::vector<ListedTable> tables_;
};

}  // namespace

std::unique_ptr<Snapshot> make_snapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                                        Snapshot::Anchor anchor) {
  return std::make_unique<MysqlSnapshot>(address, rules, anchor);
}

}  // namespace trailspan::mysql
