// DDL that comes from MySQL, and DDL on a MySQL target, which cannot be rolled back.
#include <csignal>

#include "tests/support/mysql_scenario.h"
#include "tests/support/schemas.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long scripts run over several literals.
namespace trailspan::test {
namespace {

TEST_CASE_METHOD(MysqlScenario,
                 "DDL is followed however it is spelt, and whatever else the server runs") {
  const auto other = source_server.create_database();
  follow_ddl();
  pipeline.start();
  for (const char* sql : {
           "/* a tool */ CREATE /*!32312 TABLE*/ IF NOT EXISTS `odd``t` (id INT AUTO_INCREMENT "
           "PRIMARY KEY, "
           "-- it's\n v VARCHAR(9) DEFAULT \"a\\\"b\\\\\" COMMENT 'RENAME TO x, it''s') /*!99999 "
           "nonsense */; "
           "INSERT INTO `odd``t` () VALUES (); RENAME TABLE `odd``t` TO t",
           "SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'; ALTER TABLE \"app\".\"t\" ADD \"e\" "
           "ENUM('a', 'b') NOT NULL, ADD KEY "
           "(v(3)), ALGORITHM = COPY; SET sql_mode = DEFAULT",
           "ALTER TABLE t MODIFY e ENUM('a', 'b', 'c') NOT NULL FIRST, ADD twice INT AS (length(v) "
           "* 2), "
           "ADD "
           "CONSTRAINT small CHECK (v <> 'x''\\\\y'); INSERT INTO t (e) VALUES ('c')",
           "ALTER DATABASE CHARACTER SET latin1; CREATE TABLE child (id INT PRIMARY KEY, t INT, "
           "note "
           "TEXT, FOREIGN KEY (t) REFERENCES app.t (id)); INSERT INTO child VALUES (1, 1, 'é')",
           "ALTER TABLE child CONVERT TO CHARACTER SET utf8mb4, RENAME TO kid; INSERT INTO kid "
           "VALUES (2, 1, '😀')",
           "SET NAMES latin1; CREATE TABLE names (caf\xe9 INT); SET NAMES utf8mb4; INSERT INTO "
           "names VALUES (1)",
           "CREATE TABLE twin LIKE t; CREATE TABLE copy AS SELECT id, rand() AS luck FROM t; "
           "TRUNCATE names",
           "CREATE TABLE parts (n INT) PARTITION BY RANGE (n) (PARTITION p VALUES LESS THAN (5), "
           "PARTITION q VALUES LESS THAN (9)); INSERT INTO parts VALUES (1), (7); ANALYZE TABLE t; "
           "OPTIMIZE TABLE t",
           "CREATE TEMPORARY TABLE passing (n INT); DROP TABLE IF EXISTS passing, absent, twin; "
           "CREATE VIEW seen AS SELECT 1",
       }) {
    CAPTURE(sql);
    source->execute(sql);
    other->execute(
        "CREATE TABLE t (n INT); ALTER TABLE t ADD m INT; DROP TABLE t; CREATE USER passing; DROP "
        "USER passing");
    pipeline.wait_until_caught_up();
    REQUIRE(full_schema(*source) == full_schema(*target));
    REQUIRE(difference(*source, *target, table_names(*source)) == kEqual);
  }
  CHECK_THAT(home.event_log(), !Contains(" anew: ") && Contains("Not carried over: view app.seen"));
  CHECK(source->query("SHOW DATABASES LIKE 'trailspan\\_%'").empty());
}

TEST_CASE_METHOD(MysqlScenario,
                 "DDL that changes rows without logging them has the table loaded again") {
  follow_ddl();
  pipeline.start();
  source->execute(
      "CREATE TABLE t (n INT, v VARCHAR(9)) PARTITION BY LIST (n) (PARTITION p VALUES IN (1), "
      "PARTITION q "
      "VALUES IN (2), PARTITION r VALUES IN (3), PARTITION s VALUES IN (4)); CREATE TABLE spare (n "
      "INT, v VARCHAR(9));"
      "INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'long'); INSERT INTO spare VALUES "
      "(3, 'new')");
  for (const char* sql : {"ALTER TABLE t DROP PARTITION p", "ALTER TABLE t TRUNCATE PARTITION q",
                          "ALTER TABLE t EXCHANGE PARTITION r WITH TABLE app.spare",
                          "ALTER TABLE t ADD at DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6)",
                          "SET sql_mode = ''; ALTER TABLE t MODIFY v VARCHAR(2)"}) {
    CAPTURE(sql);
    pipeline.wait_until_caught_up();
    source->execute(sql);
    REQUIRE(pipeline.difference({"t", "spare"}) == kEqual);
  }
  CHECK(source->query("SELECT n, v FROM t UNION ALL SELECT * FROM spare ORDER BY 2") ==
        Rows{"3|c", "4|lo", "3|ne"});
}

TEST_CASE_METHOD(MysqlScenario,
                 "an online schema change ends with its new table in the old one's place") {
  const bool hides_it = GENERATE(true, false);
  follow_ddl(hides_it ? "TABLEEXCLUDE app._*" : "");
  pipeline.start();
  source->execute(
      "CREATE TABLE t (id INT PRIMARY KEY, v INT); INSERT INTO t VALUES (1, 1), (2, 2)");
  pipeline.wait_until_caught_up();
  source->execute(
      "CREATE TABLE _t_new LIKE t; ALTER TABLE _t_new ADD w INT DEFAULT 5 AFTER id;"
      "CREATE TRIGGER copier AFTER INSERT ON t FOR EACH ROW REPLACE INTO _t_new (id, v) VALUES "
      "(NEW.id, NEW.v);"
      "INSERT INTO t VALUES (3, 3); INSERT IGNORE INTO _t_new (id, v) SELECT * FROM t;"
      "RENAME TABLE t TO _t_old, _t_new TO t; DROP TABLE _t_old; UPDATE t SET w = 6 WHERE id = 1");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1|6|1", "2|5|2", "3|5|3"});
  CHECK(table_names(*target) == Rows{"t"});
  CHECK(Contains(" anew: ").match(home.event_log()) == hides_it);
}

TEST_CASE_METHOD(MysqlScenario,
                 "without DDL in the files, a table that is swapped in stops the replicat") {
  pipeline.on_both("CREATE TABLE t (id INT)");
  pipeline.options().tables = "TABLE app.t;";
  pipeline.start();
  source->execute(
      "CREATE TABLE u (id INT); INSERT INTO u VALUES (1); RENAME TABLE t TO old, u TO t");
  CHECK_THAT(home.await_abend("rep"), Contains("app.u has taken its name") && Contains("LOAD"));
}

// A lock holds each statement up in the server, where it outlives the process that has sent it.
TEST_CASE_METHOD(MysqlScenario, "a swap of two like tables runs once, wherever the replicat dies") {
  const std::string held = GENERATE("p", "q", "after");
  CAPTURE(held);
  pipeline.on_both("CREATE TABLE p (n INT); CREATE TABLE q (n INT)");
  follow_ddl();
  pipeline.start();
  source->execute("INSERT INTO p VALUES (1); INSERT INTO q VALUES (2)");
  pipeline.wait_until_caught_up();
  const auto holder = target->connect();
  const auto await_statement = [&](const char* start) {
    wait_until("the replicat waits", [&] {
      return !target
                  ->query(fmt::format(
                      "SELECT 1 FROM information_schema.processlist WHERE info LIKE '{}%'", start))
                  .empty();
    });
  };
  holder->execute("BEGIN; SELECT * FROM " + (held == "after" ? "q" : held));
  source->execute("RENAME TABLE p TO tmp, q TO p, tmp TO q; INSERT INTO q VALUES (3)");
  await_statement(held == "p" ? "RENAME TABLE \"app\".\"p\"" : "RENAME TABLE \"app\".\"q\"");
  if (held == "after") {
    // The statement runs, and the replicat never hears of that.
    kill(home.process_id("rep"), SIGSTOP);
    holder->execute("COMMIT");
    wait_until("it has run", [&] { return table_names(*target) == Rows{"p", "tmp"}; });
  }
  home.kill("rep");
  holder->execute("COMMIT");
  home.command("START rep");
  CHECK(pipeline.difference({"p", "q"}) == kEqual);
  CHECK(table_names(*target) == Rows{"p", "q"});
}

TEST_CASE_METHOD(MysqlScenario,
                 "the rows in front of DDL in its own transaction are applied once") {
  PostgresPair postgres;
  Pipeline mixed{postgres.source, *target, {.tables = "DDL\nTABLE public.*;"}};
  mixed.start();
  postgres.source.execute("CREATE TABLE t (n int); CREATE TABLE u (n int)");
  mixed.wait_until_caught_up();
  const auto holder = target->connect();
  holder->execute("BEGIN; SELECT * FROM u");
  postgres.source.execute(
      "BEGIN; INSERT INTO t VALUES (1); ALTER TABLE t ADD a int; INSERT INTO t VALUES (2, 2); "
      "ALTER TABLE u ADD b int; "
      "INSERT INTO t VALUES (3, 3); COMMIT");
  wait_until("it has got that far", [&] { return target->rows("t").size() == 2; });
  mixed.source_home().kill("rep");
  holder->execute("COMMIT");
  mixed.source_home().command("START rep");
  CHECK(mixed.difference({"t"}) == kEqual);
  CHECK(shapes(postgres.source) == shapes(*target));
}

TEST_CASE_METHOD(MysqlScenario, "no row, load or DDL of a replicat's comes back") {
  follow_ddl();
  Pipeline back{*target, *source, pipeline.options()};
  pipeline.add();
  back.start();
  pipeline.start();
  source->execute(
      "CREATE TABLE t (n INT); CREATE TABLE u (n INT); INSERT INTO t VALUES (1); ALTER TABLE t ADD "
      "m INT; DROP TABLE u");
  home.command("WAIT rep\nLOAD REPLICAT rep");
  back.wait_until_caught_up();
  CHECK_THAT(output_of({program("logdump"), "--home", back.source_home().path(), "-c",
                        "open dirdat/aa n all"}),
             !Contains("app."));
  target->execute("ALTER TABLE t ADD note TEXT; INSERT INTO t (n) VALUES (3)");
  back.wait_until_caught_up();
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK(source->rows("t").size() == 2);
}

}  // namespace
}  // namespace trailspan::test
// NOLINTEND(bugprone-suspicious-missing-comma)
