// Schema changes between any two engines.
#include "tests/contract/engine_pair.h"
#include "tests/support/random_migrations.h"
#include "tests/support/schemas.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long scripts run over several literals.
namespace trailspan::test {
namespace {

struct Following : EnginePair {
  Following() : EnginePair{{.manager = "AUTORESTART ER *, RETRIES 99, WAITSECONDS 0"}} {
    UNSCOPED_INFO(source_engine << " to " << target_engine);
  }

  void start(const std::string& extract = "DDL", const std::string& replicat = "DDL") {
    pipeline.options().tables = fmt::format("{}\nTABLE {}.*;", extract, source->schema());
    pipeline.options().maps =
        replicat + "\n" + (replicat.find("MAP ") == std::string::npos ? map("*", "*") : "");
    pipeline.start();
  }

  // Runs it, and lets the target catch up.
  void migrate(const std::string& sql) {
    source->execute(sql);
    pipeline.wait_until_caught_up();
  }

  void require_equal() {
    pipeline.wait_until_caught_up();
    INFO(source_engine << " to " << target_engine);
    REQUIRE(shapes(*source) == shapes(*target));
    REQUIRE(difference_by_names(*source, *target) == kEqual);
  }

  [[nodiscard]] bool has_reloaded() const { return occurrences(home.event_log(), " anew: ") > 0; }
};

TEST_CASE_METHOD(Following, "tables and columns are created, renamed and dropped among the rows") {
  // A replicat needs no DDL statement for these.
  start("DDL", GENERATE("DDL", ""));
  for (const char* sql : {
           "CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(10) NOT NULL, old INTEGER)",
           "CREATE UNIQUE INDEX by_v ON t (v); CREATE INDEX by_old ON t (old)",
           "BEGIN; INSERT INTO t VALUES (1, 'a', 1); ALTER TABLE t RENAME COLUMN v TO w; "
           "INSERT INTO t VALUES (2, 'b', 2); COMMIT",
           "ALTER TABLE t ADD COLUMN n INTEGER NOT NULL DEFAULT 7; INSERT INTO t VALUES (3, 'c', "
           "3, 8)",
           "DROP INDEX by_old; ALTER TABLE t DROP COLUMN old; UPDATE t SET n = 9 WHERE id = 1",
           "ALTER TABLE t ADD COLUMN old INTEGER",
           "BEGIN; DROP INDEX by_v; UPDATE t SET w = 'same'; COMMIT",
           "BEGIN; DELETE FROM t WHERE id > 1; CREATE UNIQUE INDEX by_w ON t (w); COMMIT",
           "ALTER TABLE t RENAME TO u; INSERT INTO u VALUES (4, 'd', 4, 4)",
           "CREATE TABLE t (other TEXT); INSERT INTO t VALUES ('new')",
           "BEGIN; DROP TABLE t; CREATE TABLE t (third INTEGER); INSERT INTO t VALUES (3); COMMIT",
           "DROP TABLE u",
       }) {
    CAPTURE(sql);
    source->execute(sql);
    require_equal();
  }
  CHECK(!has_reloaded());
}

TEST_CASE_METHOD(Following,
                 "CREATE TABLE AS makes its table before its rows, and takes them once") {
  start();
  source->execute(
      "CREATE TABLE c AS WITH RECURSIVE g (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM g WHERE n < "
      "50) "
      "SELECT n, CAST(random() AS TEXT) AS r FROM g; UPDATE c SET r = 'x' WHERE n = 1");
  require_equal();
  CHECK(target->rows("c").size() == 50);
  CHECK(!has_reloaded());
}

TEST_CASE_METHOD(Following, "two tables swap their names in one transaction") {
  start();
  migrate(
      "CREATE TABLE p (a INTEGER); CREATE TABLE q (b TEXT); INSERT INTO p VALUES (1); INSERT INTO "
      "q VALUES ('q')");
  source->execute(
      "BEGIN; ALTER TABLE p RENAME TO tmp; ALTER TABLE q RENAME TO p; ALTER TABLE tmp RENAME TO q; "
      "INSERT INTO q VALUES (2); COMMIT");
  require_equal();
}

TEST_CASE_METHOD(Following,
                 "a table that is filled out of sight takes the place of a replicated one") {
  const bool hides_in_extract = GENERATE(true, false);
  const std::string hidden = fmt::format("EXCLUDE {}._*", source->schema());
  start(hides_in_extract ? "DDL\nTABLE" + hidden : "DDL",
        hides_in_extract ? "DDL" : "DDL\nMAP" + hidden);
  migrate("CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT); INSERT INTO t VALUES (1, 'old')");
  migrate(
      "CREATE TABLE _t_new (id INTEGER PRIMARY KEY, a TEXT, b INTEGER); INSERT INTO _t_new VALUES "
      "(1, 'new', 5), (2, 'new', 6)");
  CHECK(table_names(*target) == Rows{"t"});
  migrate("ALTER TABLE t RENAME TO _t_old");
  CHECK(target->rows("t") == Rows{"1|old"});
  CHECK_THAT(home.event_log(), Contains("_t_old: its new name, which is not taken"));
  source->execute(
      "ALTER TABLE _t_new RENAME TO t; DROP TABLE _t_old; UPDATE t SET b = 7 WHERE id = 2");
  require_equal();
}

TEST_CASE_METHOD(Following, "DDL follows the names that a MAP gives") {
  start("DDL", "DDL\n" + map("*", "copy_*"));
  migrate(
      "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER REFERENCES a (id));"
      "INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
  migrate("ALTER TABLE a ADD COLUMN n INTEGER DEFAULT 2; ALTER TABLE b RENAME TO c");
  CHECK(shapes(*target) == Rows{"copy_a: id|1, n|0", "copy_c: id|0"});
  CHECK(target->rows("copy_a") == Rows{"1|2"});
  CHECK(target->rows("copy_c") == Rows{"1"});
  CHECK_THROWS(target->execute("INSERT INTO copy_c VALUES (5)"));
}

TEST_CASE_METHOD(Following, "INCLUDE and EXCLUDE choose by operation, type and name") {
  const std::string clauses = fmt::format(
      "DDL INCLUDE MAPPED &\nEXCLUDE OPTYPE DROP OBJTYPE 'TABLE' EXCLUDE OBJNAME {}.scratch* "
      "EXCLUDE OBJTYPE 'index'",
      source->schema());
  GENERATE(true, false) ? start(clauses) : start("DDL", clauses);
  migrate(
      "CREATE TABLE scratch1 (n INTEGER); CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (1)");
  migrate("CREATE UNIQUE INDEX by_n ON t (n); ALTER TABLE t ADD COLUMN m INTEGER");
  migrate("DROP TABLE t");
  CHECK(shapes(*target) == Rows{"t: m|0, n|0"});
  target->execute("INSERT INTO t VALUES (1, 1)");
  CHECK(target->rows("t").size() == 2);
}

TEST_CASE_METHOD(Following, "DDL that fails stops the replicat, unless DDLERROR lets it pass") {
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  target->execute("ALTER TABLE t ADD COLUMN n INTEGER");
  start();
  migrate("INSERT INTO t VALUES (1)");
  source->execute("BEGIN; ALTER TABLE t ADD COLUMN n INTEGER; INSERT INTO t VALUES (2, 2); COMMIT");
  CHECK_THAT(home.await_abend("rep"), Contains("cannot follow the DDL of table") &&
                                          Contains("DDLERROR 427") && Contains("SKIPTRANSACTION"));
  CHECK(target->rows("t") == Rows{"1|<null>"});
  home.write_parameters(
      "rep", fmt::format("REPLICAT rep\nTARGETDB {}\nDDL\nDDLERROR 1430 IGNORE\n{}", target->url(),
                         map("*", "*")));
  home.command("START rep");
  require_equal();
  CHECK_THAT(home.event_log(), Contains("Not carried over: table"));
}

TEST_CASE_METHOD(Following,
                 "a history, a shared target and a table with hidden columns keep their shape") {
  pipeline.on_both("CREATE TABLE audit (n INTEGER); CREATE TABLE east (n INTEGER)");
  source->execute(
      "CREATE TABLE west (n INTEGER); CREATE TABLE staff (id INTEGER PRIMARY KEY, pay INTEGER)");
  target->execute("CREATE TABLE staff (id INTEGER PRIMARY KEY)");
  start(fmt::format("DDL\nTABLE {}.staff, COLS (id);", source->schema()),
        "DDL\n" + map("audit", "audit", ", INSERTALLRECORDS") + map("east", "east") +
            map("west", "east") + map("staff", "staff"));
  migrate("INSERT INTO audit VALUES (1); INSERT INTO east VALUES (1); INSERT INTO west VALUES (2)");
  migrate(
      "DROP TABLE audit; DROP TABLE west; ALTER TABLE staff ADD COLUMN pin VARCHAR(9) DEFAULT "
      "'hush-1234'");
  CHECK(target->rows("audit") == Rows{"1"});
  CHECK(target->rows("east") == Rows{"1", "2"});
  CHECK_THAT(home.event_log(), Contains("audit: DDL, since its target is meant to keep rows") &&
                                   Contains("west: DDL, since other tables may share") &&
                                   Contains("staff: DDL, since the TABLE at"));
  CHECK_THAT(read_text(home.path() / "dirdat/aa000000000"), !Contains("hush-1234"));
}

TEST_CASE_METHOD(Following, "a dropped table is not passed over by UNDO") {
  start();
  migrate(
      "CREATE TABLE t (n INTEGER); CREATE TABLE gone (n INTEGER); INSERT INTO t VALUES (1); DROP "
      "TABLE gone");
  CHECK_THAT(home.failing_command("UNDO EXTRACT ext, BEGIN 2001-01-01"),
             Contains("cannot reverse the drop of") && Contains("gone"));
}

TEST_CASE_METHOD(Following, "random DDL and writes end equal, whatever is killed on the way") {
  const unsigned seed = Catch::rngSeed() * 2 + GENERATE(1U, 2U);
  start();
  RandomMigrations migrations{*source, seed};
  for (int round = 0; round < 6; ++round) {
    for (int left = 15; left > 0; --left) migrations.play();
    INFO("seed " << seed << "\n" << migrations.history());
    if (round % 3 == 1) home.kill(round == 1 ? "rep" : "ext");
    if (round % 3 == 1) continue;
    for (const char* group : {"ext", "rep"}) home.await_state(group, "RUNNING");
    require_equal();
    if (source_engine == target_engine) REQUIRE(full_schema(*source) == full_schema(*target));
  }
}

}  // namespace
}  // namespace trailspan::test
// NOLINTEND(bugprone-suspicious-missing-comma)
