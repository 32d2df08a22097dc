// SQLite beside a live application, and bad files.
#include <sqlite3.h>

#include <atomic>
#include <csignal>
#include <random>
#include <thread>

#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/sqlite_capture.h"

namespace trailspan::test {
namespace {

struct TwoFiles {
  SqliteDatabase source;
  SqliteDatabase target;
  Pipeline pipeline{source, target};
  Home& home = pipeline.source_home();
};

TEST_CASE("a writer that never waits sees no lock, while extract is killed, frozen and stopped") {
  const std::string engine = GENERATE(from_range(engine_names()));
  SqliteDatabase source;
  const auto target = create_database(engine, Side::target);
  Pipeline pipeline{source, *target, {.manager = "AUTORESTART ER *, RETRIES 100, WAITSECONDS 0"}};
  Home& home = pipeline.source_home();
  pipeline.on_both(
      "CREATE TABLE accounts (id INTEGER PRIMARY KEY, cents INTEGER, seat INTEGER UNIQUE); "
      "CREATE TABLE history (cents INTEGER); INSERT INTO accounts VALUES (0, 0, 0), (1, 0, 1), (2, "
      "0, 2)");
  pipeline.start();

  std::string failure;
  std::atomic<int> commits = 0;
  std::jthread writer{[&](const std::stop_token& stop) {
    sqlite3_busy_timeout(source.raw(), 0);
    try {
      for (int n = 0; !stop.stop_requested(); n = ++commits) {
        source.execute(
            fmt::format("BEGIN; UPDATE accounts SET cents = cents + 1 WHERE id = {}; INSERT INTO "
                        "history VALUES (1); {} COMMIT",
                        n % 3,
                        n % 500 == 0 ? "UPDATE accounts SET seat = seat + 10; UPDATE accounts SET "
                                       "seat = (seat + 1) % 3 - 10; "
                                       "UPDATE accounts SET seat = seat + 10;"
                                     : ""));
        std::this_thread::sleep_for(100us);
      }
    } catch (const std::exception& error) {
      failure = error.what();
    }
  }};
  const auto let_it_write = [&](int more) {
    const int goal = commits + more;
    wait_until("the writer has gone on", [&] {
      REQUIRE(target->value(
                  "SELECT (SELECT sum(cents) FROM accounts) - (SELECT count(*) FROM history)") ==
              "0");
      return commits >= goal || !failure.empty();
    });
  };
  std::mt19937 random{Catch::rngSeed()};
  for (int round = 0; round < 3; ++round) {
    let_it_write(static_cast<int>(random() % 1500));
    home.kill("ext");
    home.await_state("ext", "RUNNING");
    let_it_write(static_cast<int>(random() % 1500));
    kill(home.process_id("ext"), SIGSTOP);
    let_it_write(1500);
    kill(home.process_id("ext"), SIGCONT);
    home.command("STOP ext");
    let_it_write(2500);
    home.kill("rep");
    home.command("START ext");
  }
  writer = {};
  CHECK(failure.empty());
  CHECK(pipeline.difference({"accounts", "history"}) == kEqual);
  CHECK_THAT(home.report("ext"), Contains("is the net change of all that was committed meanwhile"));
  CHECK(source.value("PRAGMA integrity_check") == "ok");
}

TEST_CASE("ADD TRANDATA switches to WAL mode, says so, and names what cannot be captured") {
  SqliteDatabase source{"CREATE TABLE t (n); CREATE VIRTUAL TABLE search USING fts5 (body)"};
  const Home home;
  const std::string login = fmt::format("DBLOGIN SOURCEDB {}\n", source.url());
  CHECK_THAT(home.command(login + "ADD SCHEMATRANDATA main"),
             Contains("to WAL mode") && Contains("enabled for table main.t") &&
                 Contains("WARNING: table main.search is virtual") &&
                 Contains("main.search_content"));
  CHECK(source.value("SELECT count(*) FROM t; ") == "0");
  CHECK(source.value("PRAGMA journal_mode") == "wal");
  CHECK_THAT(home.failing_command(login + "ADD TRANDATA main.search"), Contains("is virtual"));
  CHECK_THAT(home.failing_command(login + "ADD SCHEMATRANDATA public"),
             Contains("schema is called main"));
}

TEST_CASE_METHOD(TwoFiles, "values of every kind, and a full-text index, arrive as they are") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, n INTEGER, r REAL, x, "
      "v AS (n + 1), s AS (id * 2) STORED); CREATE TABLE bare (x, word TEXT COLLATE NOCASE); "
      "CREATE VIRTUAL TABLE search USING fts5 (body)");
  pipeline.start();
  source.execute(R"(
    INSERT INTO t (n, r, x) SELECT column1, column1, column1
    FROM (VALUES (5), ('five'), (5.5), (x'05'), (x''), (''), ('0012'), (1e999), (-9223372036854775808),
                 (CAST(x'61006280' AS TEXT)), (NULL));
    INSERT INTO bare VALUES (1, 'a'), (1.0, 'a'), (1, 'A'), ('1', 'a');
    INSERT INTO search VALUES ('a needle'), ('some hay'))");
  pipeline.wait_until_caught_up();
  source.execute("UPDATE t SET x = n; DELETE FROM bare WHERE rowid IN (2, 3)");
  pipeline.wait_until_caught_up();
  CHECK((typed_tables(target) == typed_tables(source)));
  CHECK(target.query("SELECT body FROM search('needle')") == Rows{"a needle"});
}

TEST_CASE_METHOD(
    TwoFiles,
    "the target's triggers and ON CONFLICT clauses do not act, and its writers are waited for") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY ON CONFLICT REPLACE); CREATE TABLE audit (id); "
      "CREATE TRIGGER a AFTER INSERT ON t BEGIN INSERT INTO audit VALUES (new.id); END");
  pipeline.start();
  target.execute("BEGIN IMMEDIATE");
  source.execute("INSERT INTO t VALUES (1)");
  wait_until("it says that it waits", [&] {
    return home.command("INFO rep").find("database is locked") != std::string::npos;
  });
  target.execute("COMMIT");
  CHECK(pipeline.difference({"t", "audit"}) == kEqual);

  target.execute("INSERT INTO t VALUES (2)");
  source.execute("INSERT INTO t VALUES (2)");
  CHECK_THAT(home.await_abend("rep"),
             Contains("cannot insert row (id = 2)") && Contains("UNIQUE constraint failed"));
}

TEST_CASE("two files replicate into each other, and nothing circulates") {
  std::array<SqliteDatabase, 2> files;
  std::array<Pipeline, 2> from{Pipeline{files[0], files[1]}, Pipeline{files[1], files[0]}};
  from[0].on_both("CREATE TABLE t (site INTEGER, note TEXT)");
  for (Pipeline& each : from) each.start();
  const auto write_on_both = [&](const char* note) {
    for (std::size_t site = 0; site < 2; ++site)
      files.at(site).execute(fmt::format("INSERT INTO t VALUES ({}, '{}')", site, note));
  };

  write_on_both("exact");
  for (Pipeline& each : from) each.wait_until_caught_up();
  from[0].source_home().command("STOP ext");
  write_on_both("net");
  from[1].wait_until_caught_up();
  files[0].execute("PRAGMA wal_checkpoint(TRUNCATE)");
  from[0].start();
  for (const std::size_t side : {0U, 1U, 0U}) from.at(side).wait_until_caught_up();

  CHECK_THAT(from[0].source_home().report("ext"), Contains("could not be followed"));
  for (SqliteDatabase& file : files)
    CHECK(file.rows("t") == Rows{"0|exact", "0|net", "1|exact", "1|net"});
  from[0].source_home().command("STOP ext\nDELETE ext");
  CHECK(files[0].query("SELECT name FROM sqlite_schema WHERE name GLOB '*applied*'").empty());
}

TEST_CASE("a file that is missing or no database is named, and left as it is") {
  const Home home;
  const auto login = [&](const char* file) {
    return home.failing_command(fmt::format("DBLOGIN SOURCEDB sqlite:{}", file));
  };
  CHECK_THAT(login("typo.db"),
             Contains("typo.db: No such file or directory") && Contains("never creates"));
  CHECK_FALSE(exists(home.path() / "typo.db"));
  CHECK_THAT(login("dirprm"), Contains("it is not a file"));
  const std::string noise =
      random_bytes(256) + std::string(8000, 'x');  // as an encrypted one looks
  write_text(home.path() / "secret.db", noise);
  CHECK_THAT(login("secret.db"), Contains("file is not a database") && Contains("encrypted"));
  CHECK(read_text(home.path() / "secret.db") == noise);
}

TEST_CASE_METHOD(TwoFiles, "a damaged source stops extract, which goes on once it is restored") {
  pipeline.on_both("CREATE TABLE t (n)");
  pipeline.add();
  source.execute("INSERT INTO t VALUES (1)");
  source.disconnect();
  const std::string sound = read_text(source.path());
  write_text(source.path(), std::string{sound}.replace(4096, 8, 8, '\x7f'));
  std::ignore = home.ggsci("START ER *");
  CHECK_THAT(home.await_abend("ext"),
             Contains("app.db: the database is damaged") && Contains("integrity_check"));

  write_text(source.path(), sound);
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(TwoFiles,
                 "a source that is replaced is followed, but never under its predecessor's log") {
  pipeline.on_both("CREATE TABLE t (n)");
  pipeline.start();
  const std::string path = source.path();
  source.execute(fmt::format("INSERT INTO t VALUES ('old'); VACUUM INTO '{}.new'", path));
  pipeline.wait_until_caught_up();
  source.disconnect();
  output_of({"sqlite3", path + ".new", "PRAGMA journal_mode = WAL; UPDATE t SET n = 'new'"});

  std::filesystem::rename(path + ".new", path);
  CHECK_THAT(home.await_abend("ext"), Contains("was replaced") && Contains("Remove those two"));
  for (const char* suffix : {"-wal", "-shm"}) disk().remove(path + suffix);
  pipeline.start();
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"new"});
}

TEST_CASE_METHOD(TwoFiles,
                 "an exclusive lock is waited out, and a lost shadow or WAL mode is reported") {
  pipeline.on_both("CREATE TABLE t (n)");
  pipeline.add();
  source.execute("PRAGMA locking_mode = EXCLUSIVE; INSERT INTO t VALUES (1)");
  CHECK_THAT(home.command("START ER *"),
             Contains("database is locked") && Contains("locking_mode"));
  source.disconnect();
  CHECK(pipeline.difference({"t"}) == kEqual);

  home.command("STOP ext");
  source.execute("PRAGMA journal_mode = DELETE");
  CHECK_THAT(home.failing_command("START ext"), Contains("it is not in WAL mode"));
  home.command("UNREGISTER EXTRACT ext\nREGISTER EXTRACT ext");
  CHECK_THAT(home.failing_command("START ext"), Contains("this copy of the source is missing"));
}

TEST_CASE_METHOD(TwoFiles, "extract keeps its locks on the source whatever else opens the file") {
  pipeline.on_both("CREATE TABLE t (n)");
  pipeline.start();
  source.disconnect();
  // A connection that closes last deletes the log, so the log lasts only while our locks do.
  for (int i = 0; i < 5; ++i) {
    output_of({"sqlite3", source.path(), "INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)"});
    home.command(fmt::format("DBLOGIN SOURCEDB {}\nADD TRANDATA main.t\nWAIT rep", source.url()));
    CHECK(exists(Path{source.path().string() + "-wal"}));
  }
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK_THAT(home.report("ext"), !Contains("could not be followed"));
}

}  // namespace
}  // namespace trailspan::test
