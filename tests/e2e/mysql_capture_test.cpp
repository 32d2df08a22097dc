// What the binlog may hold, and what may become of it.
#include <fstream>
#include <map>

#include "common/trail/moment.h"
#include "engines/mysql/binlog.h"
#include "tests/support/bank.h"
#include "tests/support/mysql_scenario.h"
#include "tests/support/proxy.h"
#include "tests/support/sample_trail.h"

namespace trailspan::test {
namespace {

constexpr const char* kTable = "CREATE TABLE t (id INT PRIMARY KEY, v INT, doc TEXT)";

std::string numbers(int count) { return with_numbers(count) + "SELECT "; }

TEST_CASE_METHOD(MysqlScenario, "a link that breaks within a large transaction loses none of it") {
  Proxy proxy{source_server.port()};
  pipeline.options().source_url = source->url_for("root", proxy.port());
  pipeline.on_both("CREATE TABLE t (id INT, doc TEXT)");
  pipeline.start();
  proxy.cut_after(8'000'000);
  source->execute("INSERT INTO t " + numbers(100'000) + "i, repeat('x', 200) FROM n");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK_THAT(home.event_log(), Contains("cannot reach") || Contains("has failed"));
}

TEST_CASE_METHOD(MysqlScenario, "capture goes on through new files and a crash of the server") {
  MysqlServer own{flavour,
                  {is_mariadb() ? "--gtid-strict-mode=ON" : "--gtid-mode=ON",
                   is_mariadb() ? "--binlog-checksum=NONE" : "--enforce-gtid-consistency"}};
  const auto database = own.create_database();
  Pipeline crashing{*database, *target};
  crashing.on_both("CREATE TABLE t (id INT)");
  crashing.start();
  database->execute("INSERT INTO t VALUES (1); FLUSH LOGS; FLUSH LOGS; INSERT INTO t VALUES (2)");
  crashing.wait_until_caught_up();
  database->execute("FLUSH ENGINE LOGS");
  own.crash();
  own.start();
  database->execute("INSERT INTO t VALUES (3)");
  crashing.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1", "2", "3"});
  const Rows ids =
      json_fields(output_of({program("logdump"), "--home", crashing.source_home().path(), "--json",
                             "-c", "open dirdat/aa n all"}),
                  {"/csn", "/transaction_id"});
  CHECK(std::ranges::is_sorted(ids));
  CHECK_THAT(ids.at(2), Matches(R"(\d{6}:\d{15}\|(0-\d+-\d+|[-0-9a-f]{36}:\d+))"));
}

TEST_CASE("offsets are counted past 4 GiB, and through events that tell none") {
  using mysql::EventType;
  constexpr std::uint64_t kWrap = 1ULL << 32U;
  CHECK(mysql::offset_after(kWrap - 10, {.type = EventType::insert, .size = 30, .end = 20}) ==
        kWrap + 20);
  CHECK(mysql::offset_after(kWrap + 20, {.type = EventType::xid, .size = 31, .end = 51}) ==
        kWrap + 51);
  CHECK(mysql::offset_after(500, {.type = EventType::insert, .size = 30}) == 530);
  CHECK(mysql::offset_after(500, {.type = EventType::format, .size = 252}) == 500);
}

TEST_CASE_METHOD(MysqlScenario, "compressed events are read") {
  std::optional<GlobalSetting> compression;
  if (is_mariadb()) {
    compression.emplace(source_server, "log_bin_compress", "ON");
  } else {
    source->execute("SET binlog_transaction_compression = ON");
  }
  follow_ddl();
  pipeline.start();
  source->execute(fmt::format("{} COMMENT '{}'", kTable, std::string(500, 'c')));
  source->execute("INSERT INTO t " + numbers(3000) + "i, 0, repeat('abc', 1000) FROM n");
  source->execute("UPDATE t SET v = id; DELETE FROM t WHERE id % 3 = 0");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK(target->rows("t").size() == 2000);
  const std::string status =
      source->value(is_mariadb() ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS");
  CHECK_THAT(
      fmt::to_string(fmt::join(source->query(fmt::format("SHOW BINLOG EVENTS IN '{}'",
                                                         status.substr(0, status.find('|')))),
                               " ")),
      Contains(is_mariadb() ? "Update_rows_compressed" : "Transaction_payload"));
}

TEST_CASE_METHOD(MysqlScenario,
                 "an unknown event, or a damaged one, stops capture in front of it") {
  const bool has_checksums = GENERATE(true, false);
  const GlobalSetting checksums{source_server, "binlog_checksum", has_checksums ? "CRC32" : "NONE"};
  pipeline.on_both(kTable);
  pipeline.add();
  source->execute(
      "INSERT INTO t VALUES (1, 1, 'kept'); INSERT INTO t VALUES (2, 2, 'lost'); FLUSH LOGS");
  const Rows files = source->query("SHOW BINARY LOGS");
  const std::string file = files.end()[-2].substr(0, files.end()[-2].find('|'));
  std::streamoff last_rows = 0;
  for (const std::string& event : source->query("SHOW BINLOG EVENTS IN '" + file + "'")) {
    if (Contains("|Write_rows").match(event)) last_rows = std::stol(event.substr(file.size() + 1));
  }
  std::fstream{source_server.data() / file}.seekp(last_rows + 4).put(99);
  CHECK_THAT(start_until_abend("ext"),
             Contains(has_checksums ? "fails its checksum" : "an event of type 99") &&
                 Contains("BEGIN NOW"));
  CHECK_THAT(read_text(home.path() / "dirdat/aa000000000"), !Contains("lost"));
}

TEST_CASE_METHOD(MysqlScenario, "a write that is logged as a statement stops capture") {
  pipeline.on_both(kTable);
  pipeline.start();
  const auto other = source_server.create_database();
  other->execute("SET binlog_format = STATEMENT; CREATE TABLE t (n INT); INSERT INTO t VALUES (1)");
  pipeline.wait_until_caught_up();
  const bool names_it = GENERATE(true, false);
  (names_it ? other : source)
      ->execute(
          fmt::format("SET binlog_format = STATEMENT; INSERT INTO {}t VALUES (1, 1, 'secret')",
                      names_it ? "app." : ""));
  CHECK_THAT(home.await_abend("ext"), Contains("'INSERT INTO' in place of its rows") &&
                                          Contains("binlog_format = ROW") && !Contains("secret"));
  home.command("ALTER EXTRACT ext, BEGIN NOW\nSTART ext\nLOAD REPLICAT rep");
  CHECK(target->rows("t") == Rows{"1|1|secret"});
}

TEST_CASE_METHOD(MysqlScenario, "minimal row images leave nothing NULL that is not") {
  source->execute(
      "CREATE TABLE t (id INT PRIMARY KEY, v INT DEFAULT -7, doc TEXT, at DATETIME(3) DEFAULT "
      "'2030-01-02 03:04:05.5'); CREATE TABLE keyless (a INT, b INT); CREATE TABLE luck (id INT "
      "PRIMARY KEY, b "
      "BINARY(1) DEFAULT 'x')");
  target->execute(
      "CREATE TABLE t (id INT PRIMARY KEY, v INT, doc TEXT, at DATETIME(3)); CREATE TABLE keyless "
      "(a "
      "INT, b INT); CREATE TABLE luck (id INT PRIMARY KEY, b BINARY(1))");
  pipeline.start();
  source->execute(fmt::format("SET binlog_row_image = {}", GENERATE("MINIMAL", "NOBLOB")));
  source->execute(
      "BEGIN; INSERT INTO t (id, doc) VALUES (1, 'one'), (2, 'two'), (3, 'three'); UPDATE t SET v "
      "= 5 "
      "WHERE id < 3; UPDATE t SET id = 9 WHERE id = 2; DELETE FROM t WHERE id = 3; INSERT INTO t "
      "(id) "
      "VALUES (3); INSERT INTO keyless (a) VALUES (1), (2); INSERT INTO keyless VALUES (); UPDATE "
      "keyless SET b = 3 WHERE a = 1; COMMIT");
  CHECK(pipeline.difference({"t", "keyless"}) == kEqual);
  source->execute("SET binlog_row_image = MINIMAL; INSERT INTO luck (id) VALUES (1)");
  CHECK_THAT(home.await_abend("ext"),
             Contains("value of column b") && Contains("binlog_row_image = FULL"));
}

TEST_CASE_METHOD(MysqlScenario,
                 "an XA transaction counts once it commits, whenever it was prepared") {
  pipeline.on_both("CREATE TABLE t (id INT PRIMARY KEY)");
  std::map<int, std::unique_ptr<Database>> sessions;
  const auto prepare = [&](int id) {
    (sessions[id] = source->connect())
        ->execute(fmt::format(
            "XA START 'q{0}'; INSERT INTO t VALUES ({0}); XA END 'q{0}'; XA PREPARE 'q{0}'", id));
  };
  const auto end = [&](const char* how, int id) {
    sessions[id]->execute(fmt::format("XA {} 'q{}'", how, id));
  };
  prepare(1);
  source->execute("FLUSH LOGS");
  pipeline.start();
  for (const int id : {2, 3}) prepare(id);
  pipeline.wait_until_caught_up();
  home.command("KILL ext\nSTART ext");
  for (const int id : {4, 5}) prepare(id);
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t").empty());
  for (const int id : {1, 2, 4}) end("COMMIT", id);
  for (const int id : {3, 5}) end("ROLLBACK", id);
  source->execute("XA START 'q1'; INSERT INTO t VALUES (6); XA END 'q1'; XA COMMIT 'q1' ONE PHASE");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1", "2", "4", "6"});
}

TEST_CASE_METHOD(MysqlScenario, "rows that are logged and then rolled back do not arrive") {
  pipeline.on_both("CREATE TABLE t (id INT)");
  source->execute("CREATE TABLE plain (id INT) ENGINE = MyISAM");
  pipeline.options().tables = "TABLE app.t;";
  pipeline.start();
  source->execute(
      "BEGIN; INSERT INTO t VALUES (1); SAVEPOINT `s 1`; INSERT INTO t VALUES (2); INSERT INTO "
      "plain "
      "VALUES (2); ROLLBACK TO `S 1`; INSERT INTO t VALUES (3); COMMIT;"
      "BEGIN; INSERT INTO t VALUES (4); INSERT INTO plain VALUES (4); ROLLBACK");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1", "3"});
}

TEST_CASE_METHOD(MysqlScenario, "old rows are read by the definition that their table had then") {
  const GlobalSetting metadata{source_server, "binlog_row_metadata", GENERATE("MINIMAL", "FULL")};
  pipeline.on_both("CREATE TABLE t (a INT, b INT)");
  follow_ddl();
  pipeline.add();
  source->execute(
      "INSERT INTO t VALUES (1, 2); ALTER TABLE t DROP b, ADD z INT FIRST; INSERT INTO t VALUES "
      "(3, 4);"
      "ALTER TABLE t CHANGE a z INT UNSIGNED, CHANGE z a INT; INSERT INTO t VALUES (5, "
      "4000000000)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  home.command("KILL ext\nSTART ext");
  source->execute("INSERT INTO t VALUES (6, 4000000001)");
  pipeline.wait_until_caught_up();
  CHECK(target->query("SELECT a, z FROM t ORDER BY z") ==
        Rows{"<null>|1", "3|4", "5|4000000000", "6|4000000001"});

  source->execute(
      "SET sql_log_bin = 0; ALTER TABLE t MODIFY a BIGINT; SET sql_log_bin = 1; INSERT INTO t "
      "VALUES (7, 7)");
  CHECK_THAT(home.await_abend("ext"), Contains("column a is not stored as int"));
}

TEST_CASE_METHOD(MysqlScenario, "columns that the catalog hides are told from those that count") {
  if (is_mariadb()) {
    source->execute(
        "CREATE TABLE t (id INT PRIMARY KEY, u TEXT UNIQUE, hid INT INVISIBLE) WITH SYSTEM "
        "VERSIONING;"
        "CREATE SEQUENCE counter; DO nextval(counter)");
  } else {
    source->execute(
        "SET sql_generate_invisible_primary_key = ON;"
        "CREATE TABLE t (id INT, u TEXT, hid INT INVISIBLE, KEY ((id + 1)))");
  }
  source->execute("INSERT INTO t (id, u, hid) VALUES (1, 'a', 1); UPDATE t SET u = 'b'");
  REQUIRE(home.trailspan({"replicate", source->url(), target->url()}).status == 0);
  source->execute(
      "INSERT INTO t (id, u, hid) VALUES (2, 'c', 2), (3, 'd', 3); UPDATE t SET hid = hid + 10; "
      "DELETE "
      "FROM t WHERE id = 2");
  if (is_mariadb()) source->execute("DELETE HISTORY FROM t; DO setval(counter, 5000)");
  pipeline.wait_until_caught_up();
  CHECK(target->query("SELECT id, u, hid FROM t ORDER BY id") == Rows{"1|b|11", "3|d|13"});
}

TEST_CASE_METHOD(MysqlScenario, "a binlog that is no longer the one that was read stops capture") {
  const std::string mishap = GENERATE("purge", "reset", "other server");
  CAPTURE(mishap);
  const char* const reset = is_mariadb() ? "RESET MASTER" : "RESET BINARY LOGS AND GTIDS";
  source->execute(reset);
  const auto began = std::chrono::floor<std::chrono::seconds>(wall_clock());
  pipeline.on_both(kTable);
  pipeline.start();
  pipeline.wait_until_caught_up();
  pipeline.stop();
  const std::string fill = "INSERT INTO t VALUES (1, 1, repeat('x', 60000))";
  if (mishap == "purge") {
    source->execute(fill + "; FLUSH LOGS");
    wait_until("the file is purged", [&] {
      return source->query("PURGE BINARY LOGS TO 'binlog.000002'; SHOW BINARY LOGS").size() == 1;
    });
  } else if (mishap == "reset") {
    wait_until("a second has passed", [&] { return wall_clock() > began + 1100ms; });
    source->execute(reset + ("; " + fill));
  } else {
    target->execute(reset + ("; " + fill));
    home.write_parameters(
        "ext",
        fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL ./dirdat/aa\nTABLE app.*;", target->url()));
  }
  CHECK_THAT(start_until_abend("ext"),
             Contains(mishap == "other server" ? "it is another server"
                      : mishap == "purge"      ? "was purged"
                                               : "is not the file that was captured") &&
                 Contains("LOAD REPLICAT"));
  if (mishap == "other server") return;
  home.command("ALTER EXTRACT ext, BEGIN NOW\nSTART ext\nLOAD REPLICAT rep");
  source->execute("INSERT INTO t VALUES (2, 2, 'later')");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(MysqlScenario,
                 "an extract begins at a past time or CSN, unless DDL lies between") {
  pipeline.on_both("CREATE TABLE t (id INT)");
  pipeline.add();
  home.command("DELETE EXTRACT ext");
  source->execute("INSERT INTO t VALUES (1); FLUSH LOGS; INSERT INTO t VALUES (2)");
  const Timestamp between = std::chrono::ceil<std::chrono::seconds>(wall_clock());
  wait_until("the next second has begun", [&] { return wall_clock() > between + 10ms; });
  source->execute("INSERT INTO t VALUES (3); FLUSH LOGS; INSERT INTO t VALUES (4)");
  const std::string add = "ADD EXTRACT ext, TRANLOG, BEGIN " + trail::format_commit_time(between);
  home.command(add + "\nSTART ER *\nWAIT rep\nSTOP ext\nDELETE EXTRACT ext");
  CHECK(target->rows("t") == Rows{"3", "4"});
  source->execute("ALTER TABLE t ADD n INT");
  CHECK_THAT(home.failing_command(add), Contains("cannot begin at"));
}

TEST_CASE_METHOD(MysqlScenario,
                 "a server or a user that cannot be captured from is told what to change") {
  source->execute(fmt::format(
      "{}; CREATE TABLE old (id INT) ENGINE = MyISAM; DROP USER IF EXISTS little@'127.0.0.1'; "
      "CREATE USER little@'127.0.0.1' IDENTIFIED BY 'p@ss'; GRANT SELECT ON app.* TO "
      "little@'127.0.0.1'",
      kTable));
  const std::vector<std::string> replicate{"replicate", source->url_for("little:p%40ss"),
                                           target->url()};
  {
    const GlobalSetting format{source_server, "binlog_format", "MIXED"};
    CHECK_THAT(home.trailspan(replicate).output,
               Contains("binlog_format is MIXED") && Contains("GRANT REPLICATION SLAVE") &&
                   Contains("ON `trailspan%`.*") && Contains("MyISAM has no transactions") &&
                   Contains("Nothing was changed") && !Contains("p@ss"));
  }
  source->execute(
      fmt::format("DROP TABLE old; INSERT INTO t VALUES (1, 1, 'a'); GRANT REPLICATION SLAVE, "
                  "REPLICATION CLIENT{} ON *.* "
                  "TO little@'127.0.0.1'; GRANT ALL ON `trailspan%`.* TO little@'127.0.0.1'",
                  is_mariadb() ? "" : ", RELOAD, PROCESS"));
  CHECK_THAT(home.trailspan(replicate).output, Contains("The target is live"));
  source->execute("ALTER TABLE t ADD n INT; INSERT INTO t VALUES (2, 2, 'b', 2)");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK_THAT(home.failing_command("DBLOGIN SOURCEDB mysql://root@127.0.0.1:1"),
             Contains("it names no database"));
  CHECK_THAT(
      home.failing_command(fmt::format(
          "DBLOGIN SOURCEDB app@127.0.0.1:{}, USERID admin, PASSWORD admin\nADD TRANDATA other.t",
          source_server.port())),
      Contains("reads only its own database app"));
  CHECK_THAT(home.failing_command("DBLOGIN SOURCEDB " + source->url() +
                                  "?ssl-ca=/etc/ssl/certs/ca-certificates.crt"),
             Contains("cannot connect"));
}

}  // namespace
}  // namespace trailspan::test
