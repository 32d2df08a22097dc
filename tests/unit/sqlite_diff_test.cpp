// Pages, records and the tree diff, against what SELECT shows.
#include <sqlite3.h>

#include <random>

#include "engines/sqlite/database_diff.h"
#include "engines/sqlite/follower.h"
#include "tests/support/checks.h"
#include "tests/support/sqlite_capture.h"

namespace trailspan::test {
namespace {

using Lines = std::vector<std::string>;

// Seeded statements of every kind. Those that break a constraint simply fail.
class Workload {
 public:
  Workload(SqliteDatabase& database, unsigned seed) : database_{database}, random_{seed} {}

  static std::string settings(unsigned seed) {
    constexpr std::array kSizes{512, 512, 512, 1024, 4096, 65536};
    constexpr std::array kEncodings{"UTF-8", "UTF-8", "UTF-16le", "UTF-16be"};
    std::mt19937 random{seed};
    return fmt::format(
        "PRAGMA page_size = {}; PRAGMA encoding = '{}'; PRAGMA auto_vacuum = {}; "
        "PRAGMA secure_delete = {}; PRAGMA cache_size = {}; PRAGMA journal_mode = WAL; "
        "PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 50",
        kSizes.at(random() % 6), kEncodings.at(random() % 4), random() % 3, random() % 2,
        random() % 2 == 0 ? 5 : 2000);
  }

  void create(const std::string& table) {
    constexpr std::array kKinds{
        "(k INTEGER PRIMARY KEY, v, w REAL)",
        "(k TEXT PRIMARY KEY, v BLOB, w NUMERIC UNIQUE)",
        "(w, k INTEGER, v TEXT, PRIMARY KEY (k DESC)) WITHOUT ROWID",
        "(k, v NOT NULL, w TEXT, PRIMARY KEY (v COLLATE NOCASE, k)) WITHOUT ROWID",
        "(k INTEGER PRIMARY KEY DESC, a AS (k + 1), v, s AS (length(v)) STORED, w)",
        "(k, v, w)"};
    attempt(fmt::format("CREATE TABLE {} {}", table, kKinds.at(pick(kKinds.size()))));
  }

  void commit() {
    if (pick(25) == 0) return attempt(pick(2) == 0 ? "VACUUM" : "PRAGMA incremental_vacuum");
    database_.execute("BEGIN");
    for (auto left = 1 + pick(4); left > 0; --left) {
      database_.execute("SAVEPOINT s");
      change(fmt::format("t{}", pick(4)));
      database_.execute(pick(8) == 0 ? "ROLLBACK TO s; RELEASE s" : "RELEASE s");
    }
    database_.execute("COMMIT");
  }

  std::size_t pick(std::size_t faces) { return random_() % faces; }

  void attempt(const std::string& sql) {
    sqlite3_exec(database_.raw(), sql.c_str(), nullptr, nullptr, nullptr);
  }

 private:
  void change(const std::string& table) {
    const std::string some = fmt::format("k % {} = {}", 2 + pick(20), pick(2));
    const std::size_t first = pick(300);
    switch (pick(12)) {
      case 0:
        return attempt(fmt::format("DELETE FROM {} WHERE {}", table, pick(5) == 0 ? "1" : some));
      case 1:
        return attempt(
            fmt::format("DELETE FROM {} WHERE k + 0 BETWEEN {} AND {}", table, first, first + 80));
      case 2:
      case 3:
        return attempt(
            fmt::format("UPDATE OR IGNORE {} SET v = {} WHERE {}", table, value(), some));
      case 4:
        return attempt(
            fmt::format("UPDATE OR REPLACE {} SET k = k + {} WHERE {}", table, pick(9), some));
      case 5:
        return attempt(fmt::format("UPDATE OR REPLACE {} SET w = k * 0.5 + {} WHERE {}", table,
                                   pick(3), some));
      case 6:
        return write_blob(table);
      case 7:
        return attempt(fmt::format("{} INDEX {}_i {}", pick(2) == 0 ? "DROP" : "CREATE", table,
                                   pick(2) == 0 ? "" : "ON " + table + " (v)"));
      default:
        return attempt(fmt::format(
            "WITH RECURSIVE n (k) AS (SELECT {} UNION ALL SELECT k + 1 FROM n LIMIT {}) "
            "INSERT OR REPLACE INTO {} (k, v) SELECT nullif(k, 7), {} FROM n",
            first, 1 + pick(pick(2) == 0 ? 3 : 90), table, value()));
    }
  }

  // Zeros make pages that are alike byte for byte.
  std::string value() {
    switch (pick(7)) {
      case 0:
        return fmt::format("zeroblob({})", pick(3000));
      case 1:
        return "zeroblob(2000)";
      case 2:
        return fmt::format("printf('größe 😀 %.*c', {}, 'x')", pick(700));
      case 3:
        return fmt::format("{} * (k - 150) << {}", pick(3), pick(56));
      case 4:
        return "k / 4.0";
      default:
        return pick(2) == 0 ? "NULL" : "''";
    }
  }

  // Writes one byte in place, which may change only a page in the middle of a chain.
  void write_blob(const std::string& table) {
    sqlite3_blob* blob = nullptr;
    const auto rowid = static_cast<sqlite3_int64>(pick(300));
    if (sqlite3_blob_open(database_.raw(), "main", table.c_str(), "v", rowid, 1, &blob) !=
        SQLITE_OK)
      return;
    const auto size = static_cast<std::size_t>(sqlite3_blob_bytes(blob));
    if (size > 100)
      sqlite3_blob_write(blob, "y", 1, static_cast<int>(40 + pick(size - 40) / 2 * 2));
    sqlite3_blob_close(blob);
  }

  SqliteDatabase& database_;
  std::mt19937 random_;
};

// The follower and the diff alone, so that the page map can be looked at.
struct Diffing {
  explicit Diffing(SqliteDatabase& database) : follower{database.path(), shadow, {}} {
    for (const auto& step : follower.poll().steps) shadow.accept(step);
    diff.emplace(rules, shadow);
    replica.tables = typed_tables(database);
  }

  void catch_up() {
    const auto [steps, is_net] = follower.poll();
    for (const auto& step : steps) {
      std::vector<sqlite::PageNumber> written;
      for (const auto& [page, slot] : step.pages) written.push_back(page);
      diff.value().diff(shadow, sqlite::Shadow::Preview{shadow, step}, written, is_net, replica);
      shadow.accept(step);
    }
  }

  TemporaryFolder folder;
  mapping::Rules rules{.included = {{.source = {{"main"}, {"*"}}}}};
  sqlite::Shadow shadow{disk(), folder.path() / "s", {1, 0}};
  sqlite::Follower follower;
  std::optional<sqlite::DatabaseDiff> diff;
  Replica replica;
};

TEST_CASE("after any commit the changes lead to what SELECT shows, and the map is as a new one") {
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0U, 40U));
  CAPTURE(seed, Workload::settings(seed));
  SqliteDatabase database{Workload::settings(seed)};
  Workload workload{database, seed};
  for (const char* table : {"t0", "t1", "t2"}) workload.create(table);
  workload.commit();
  Diffing capture{database};

  for (int round = 0; round < 50; ++round) {
    CAPTURE(round);
    const std::string table = fmt::format("t{}", workload.pick(4));
    bool only_the_schema_changes = true;
    switch (workload.pick(20)) {
      case 0:
        workload.attempt("DROP TABLE " + table);
        break;
      case 1:
        workload.attempt(fmt::format("ALTER TABLE {} ADD c{} {} DEFAULT {}", table, round,
                                     round % 2 == 0 ? "REAL" : "TEXT", round % 3));
        break;
      case 2:
        workload.attempt(fmt::format("ALTER TABLE {} DROP COLUMN w", table));
        break;
      case 3:
        workload.attempt(fmt::format("ALTER TABLE {} RENAME COLUMN w TO w{}", table, round));
        break;
      default:
        if (workload.pick(4) == 0) workload.create(table);
        for (auto left = 1 + workload.pick(3); left > 0; --left) workload.commit();
        only_the_schema_changes = false;
    }
    const TypedTables before = capture.replica.tables;
    capture.catch_up();
    if (only_the_schema_changes) {
      REQUIRE((capture.replica.tables == before));
      capture.replica.tables = typed_tables(database);  // as the same DDL on a target would do
    }
    REQUIRE((capture.replica.tables == typed_tables(database)));
    REQUIRE(capture.diff.value().map().agrees_with(
        sqlite::DatabaseDiff{capture.rules, capture.shadow}.map()));
  }
}

TEST_CASE(
    "a power loss at any step loses and repeats nothing, and takes back nothing that was read") {
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0U, 10U));
  CAPTURE(seed);
  SqliteDatabase database{Workload::settings(seed)};
  Workload workload{database, seed};
  for (const char* table : {"t0", "t1", "t2", "t3"}) workload.create(table);
  SteppedCapture capture{database};
  capture.step();

  for (int round = 0; round < 30; ++round) {
    workload.commit();
    workload.commit();
    capture.files.calls_left = workload.pick(workload.pick(2) == 0 ? 12 : 40);
    capture.files.syncs_left = workload.pick(16);
    try {
      capture.step();
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), Contains("the power is off") || Contains("cannot sync"));
      capture.follow();
    }
    capture.stop();
    capture.files.lose_power([&] { return workload.pick(2) == 0; });
    capture.files.calls_left = capture.files.syncs_left = UINT64_MAX;
    if (workload.pick(2) == 0) continue;  // so that recovery itself is cut short too
    capture.step();
    REQUIRE((capture.replica.tables == typed_tables(database)));
  }
}

struct Captured {
  Lines after(const std::string& sql) {
    if (!capture) capture.emplace(database).step();
    database.execute(sql);
    capture->step();
    return std::exchange(capture->replica.transactions, {});
  }
  bool is_equal() { return capture.value().replica.tables == typed_tables(database); }

  SqliteDatabase database;
  std::optional<SteppedCapture> capture;
};

TEST_CASE_METHOD(Captured, "each commit is one transaction, with deletes first and inserts last") {
  database.execute(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, seat UNIQUE, n); INSERT INTO t VALUES (1, 10, 0), "
      "(2, 20, 0), (3, 30, 0)");
  CHECK(
      after(
          "UPDATE t SET n = 1 WHERE id = 1; UPDATE t SET n = 2 WHERE id = 1; UPDATE t SET n = n") ==
      Lines{"U", "U"});
  // It evicts a row through the second key, which no trigger would see.
  CHECK(after("INSERT OR REPLACE INTO t VALUES (0, 30, 0)") == Lines{"DI"});
  CHECK(after("UPDATE t SET seat = seat + 1") == Lines{"UUU"});
  CHECK(after("BEGIN; UPDATE t SET seat = NULL WHERE id = 1; UPDATE t SET seat = 11 WHERE id = 2; "
              "UPDATE t SET seat = 21 WHERE id = 1; UPDATE t SET n = 5 WHERE id = 0; COMMIT") ==
        Lines{"DDUII"});
  CHECK(is_equal());
}

TEST_CASE_METHOD(Captured,
                 "renumbered rowids and a rebuilt table show only the rows that changed") {
  database.execute(
      "CREATE TABLE t (k TEXT PRIMARY KEY, n); CREATE TABLE bare (n); "
      "INSERT INTO t VALUES ('a', 1), (NULL, 2), (NULL, 2), ('b', 3); "
      "INSERT INTO bare SELECT n FROM t; DELETE FROM t WHERE n = 1; DELETE FROM bare WHERE n = 1");
  CHECK(after("VACUUM").empty());
  CHECK(after("UPDATE t SET n = 5 WHERE rowid = (SELECT min(rowid) FROM t WHERE k IS NULL)") ==
        Lines{"U"});
  CHECK(after("BEGIN; CREATE TABLE new_t (k TEXT PRIMARY KEY, n NOT NULL); "
              "INSERT INTO new_t SELECT k, iif(k = 'b', 9, n) FROM t ORDER BY n DESC; "
              "DROP TABLE t; ALTER TABLE new_t RENAME TO t; COMMIT") == Lines{"U"});
  CHECK(is_equal());
  CHECK(after("ALTER TABLE t RENAME TO u; CREATE TABLE t (n)") == Lines{"G", "G"});
}

TEST_CASE_METHOD(Captured, "the application's own functions and collations need not be known") {
  sqlite3_create_collation(database.raw(), "backwards", SQLITE_UTF8, nullptr,
                           [](void*, int a, const void*, int b, const void*) { return b - a; });
  sqlite3_create_function(
      database.raw(), "mine", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
      [](sqlite3_context* call, int, sqlite3_value**) { sqlite3_result_int(call, 1); }, nullptr,
      nullptr);
  database.execute(
      "CREATE TABLE t (k TEXT COLLATE backwards PRIMARY KEY, n CHECK (mine(n)), "
      "g AS (mine(n)) STORED) WITHOUT ROWID; CREATE UNIQUE INDEX i ON t (n + mine(n))");
  CHECK(after("INSERT INTO t VALUES ('a', 1), ('bb', 2)") == Lines{"II"});
  CHECK(is_equal());
}

TEST_CASE("reserved bytes at the end of each page are no part of any row") {
  SqliteDatabase database{""};
  int reserved = 32;
  sqlite3_file_control(database.raw(), "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
  database.execute("PRAGMA journal_mode = WAL; CREATE TABLE t (v)");
  SteppedCapture capture{database};
  database.execute("INSERT INTO t VALUES (randomblob(4040)), (randomblob(20000))");
  capture.step();
  CHECK((capture.replica.tables == typed_tables(database)));
}

TEST_CASE_METHOD(Captured, "a commit that outgrows memory is staged and matched on disk") {
  database.execute(
      "CREATE TABLE t (k TEXT PRIMARY KEY NOT NULL, seat UNIQUE, filler); "
      "WITH RECURSIVE n (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n LIMIT 40000) "
      "INSERT INTO t SELECT k, k, printf('%.*c', 1000, 'x') FROM n");
  CHECK(after("UPDATE t SET filler = replace(filler, 'x', 'y')") ==
        Lines{std::string(40'000, 'U')});
  capture.value().stop();
  CHECK(after("DELETE FROM t WHERE seat = 1").size() == 1);
  CHECK(is_equal());
}

TEST_CASE("damage to any byte of a table gives an error or rows, and never a crash") {
  struct Image final : sqlite::Pages {
    [[nodiscard]] std::size_t page_size() const override { return 512; }
    [[nodiscard]] sqlite::PageNumber page_count() const override {
      return static_cast<sqlite::PageNumber>(bytes.size() / 512);
    }
    std::string_view read(sqlite::PageNumber page, std::string& /*buffer*/) const override {
      if (page == 0 || page > page_count()) throw sqlite::damaged("no such page");
      return std::string_view{bytes}.substr((page - 1) * page_size(), page_size());
    }
    std::string bytes;
  };
  SqliteDatabase database{"PRAGMA page_size = 512; CREATE TABLE t (k INTEGER PRIMARY KEY, v)"};
  Image empty;
  empty.bytes = read_text(database.path());
  database.execute(
      "WITH RECURSIVE n (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n LIMIT 12) "
      "INSERT INTO t SELECT k, zeroblob(k * k * 8) FROM n");
  const std::string sound = read_text(database.path());
  std::size_t errors = 0;
  for (std::size_t place = 512; place < sound.size(); ++place) {
    Image damaged;
    damaged.bytes = sound;
    damaged.bytes[place] = static_cast<char>(~damaged.bytes[place]);
    Replica replica;
    try {
      sqlite::DatabaseDiff{{.included = {{.source = {{"main"}, {"t"}}}}}, empty}.diff(
          empty, damaged, std::array<sqlite::PageNumber, 1>{2}, false, replica);
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), StartsWith("the database is damaged"));
      ++errors;
    }
  }
  CHECK(errors > 100);
}

}  // namespace
}  // namespace trailspan::test
