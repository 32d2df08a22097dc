// What every pair of engines must do, in SQL that they all understand.
#include "tests/contract/engine_pair.h"

namespace trailspan::test {
namespace {

TEST_CASE_METHOD(EnginePair,
                 "inserts, updates, key changes and deletes arrive, and rollbacks do not") {
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(20), n INTEGER)");
  pipeline.start();
  source->execute(
      "INSERT INTO t VALUES (1, 'ada', NULL), (2, '', 2), (3, 'NULL', 3), (4, 'gone', 4)");
  source->execute("UPDATE t SET n = 10 WHERE id = 1");
  source->execute("UPDATE t SET id = 20, n = NULL WHERE id = 2");
  source->execute("DELETE FROM t WHERE id = 4");
  source->execute("BEGIN; INSERT INTO t VALUES (5, 'never', 5); ROLLBACK");
  source->execute(
      "BEGIN; INSERT INTO t VALUES (6, 'kept', 6); SAVEPOINT s; DELETE FROM t; "
      "ROLLBACK TO SAVEPOINT s; COMMIT");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1|ada|10", "20||<null>", "3|NULL|3", "6|kept|6"});
}

TEST_CASE_METHOD(EnginePair,
                 "capture begins at ADD EXTRACT, and a stopped pipeline misses nothing") {
  pipeline.on_both("CREATE TABLE payments (payer VARCHAR(20), cents INTEGER)");
  source->execute("INSERT INTO payments VALUES ('before', 0)");
  pipeline.add();
  source->execute("INSERT INTO payments VALUES ('added', 1)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  pipeline.stop();
  source->execute("INSERT INTO payments VALUES ('stopped', 2)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  CHECK(target->rows("payments") == Rows{"added|1", "stopped|2"});
}

TEST_CASE_METHOD(EnginePair, "a group that is killed applies nothing twice") {
  // With no key on the table, a repeated insert shows up as a second row.
  pipeline.on_both("CREATE TABLE payments (payer VARCHAR(20))");
  pipeline.start();
  for (const std::string group : {"ext", "pmp", "rep"}) {
    source->execute(fmt::format("INSERT INTO payments VALUES ('{}')", group));
    pipeline.wait_until_caught_up();
    home.kill(group);
    CHECK(home.state(group) == "ABENDED");
    home.command("START " + group);
  }
  pipeline.wait_until_caught_up();
  CHECK(target->rows("payments") == Rows{"ext", "pmp", "rep"});
}

TEST_CASE_METHOD(EnginePair, "END RUNTIME stops a replicat once it has applied the trail") {
  pipeline.on_both("CREATE TABLE t (id INTEGER)");
  pipeline.options().maps = "END RUNTIME\n" + map("t", "t");
  pipeline.add();
  home.command("START EXTRACT *");
  source->execute("INSERT INTO t VALUES (1)");
  wait_until("the row is sent",
             [&] { return home.command("STATS pmp").find("1.00") != std::string::npos; });
  wait_until("the row is applied", [&] {
    home.command("START rep");
    home.await_state("rep", "STOPPED");
    return target->rows("t") == Rows{"1"};
  });
  CHECK_THAT(home.report("rep"), Contains("stopped normally"));
}

TEST_CASE_METHOD(EnginePair, "a table without a key is a multiset") {
  pipeline.on_both(
      "CREATE TABLE t (a INTEGER, b VARCHAR(5)); "
      "INSERT INTO t VALUES (1, NULL), (1, NULL), (1, ''), (2, 'x'), (2, 'x')");
  pipeline.start();
  source->execute("INSERT INTO t VALUES (1, NULL)");
  source->execute("UPDATE t SET a = 3 WHERE b IS NULL");
  source->execute("DELETE FROM t WHERE a = 2");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1|", "3|<null>", "3|<null>", "3|<null>"});
}

TEST_CASE_METHOD(EnginePair, "a unique value may change its owner") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, seat INTEGER UNIQUE); "
      "INSERT INTO t VALUES (1, 10), (2, 20); CREATE TABLE other (id INTEGER)");
  pipeline.start();
  source->execute(
      "BEGIN; INSERT INTO other VALUES (1); UPDATE t SET seat = 0 WHERE id = 1; "
      "UPDATE t SET seat = 10 WHERE id = 2; UPDATE t SET seat = 20 WHERE id = 1; COMMIT");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1|20", "2|10"});
  CHECK(target->rows("other") == Rows{"1"});
}

TEST_CASE_METHOD(EnginePair, "TABLE and MAP choose and rename tables") {
  source->execute(
      "CREATE TABLE orders (id INTEGER PRIMARY KEY); CREATE TABLE orders_tmp (id INTEGER); "
      "CREATE TABLE secrets (word VARCHAR(20)); CREATE TABLE carts (a INTEGER, b INTEGER)");
  target->execute(
      "CREATE TABLE old_orders (id INTEGER PRIMARY KEY); CREATE TABLE sales (ID INTEGER); "
      "CREATE TABLE baskets (b INTEGER, own INTEGER DEFAULT 7, a INTEGER)");
  pipeline.options().tables = fmt::format("TABLE {0}.*;\nTABLEEXCLUDE {0}.SEC*", source->schema());
  pipeline.options().maps = map("ORD*", "old_*") + map("orders", "Sales") +
                            map("carts", "baskets") +
                            fmt::format("MAPEXCLUDE {}.*_tmp", source->schema());
  pipeline.start();
  source->execute(
      "INSERT INTO orders VALUES (1); INSERT INTO orders_tmp VALUES (2); "
      "INSERT INTO secrets VALUES ('swordfish'); INSERT INTO carts VALUES (3, 4)");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("old_orders") == Rows{"1"});
  CHECK(target->rows("sales") == Rows{"1"});
  CHECK(target->rows("baskets") == Rows{"4|7|3"});
  CHECK_THAT(read_text(home.path() / "dirdat/aa000000000"),
             Contains("carts") && !Contains("swordfish"));
}

TEST_CASE_METHOD(EnginePair, "KEYCOLS finds rows by other columns, NULL included") {
  source->execute(
      "CREATE TABLE t (code INTEGER, note VARCHAR(9)); INSERT INTO t VALUES (1, 'a'), (NULL, 'b')");
  target->execute(
      "CREATE TABLE t (code INTEGER, note VARCHAR(9)); INSERT INTO t VALUES (1, 'x'), (NULL, 'y')");
  pipeline.options().maps = map("t", "t", ", KEYCOLS (CODE)");
  pipeline.start();
  source->execute("UPDATE t SET note = 'new'; UPDATE t SET code = 2 WHERE code = 1");
  CHECK(pipeline.difference({"t"}) == kEqual);

  target->execute("INSERT INTO t VALUES (2, 'twin')");
  source->execute("DELETE FROM t WHERE code = 2");
  CHECK_THAT(home.await_abend("rep"), Contains("2 rows of the target have that key"));
}

TEST_CASE_METHOD(EnginePair, "a missing row stops replicat right before its transaction") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 0), (2, 0)");
  pipeline.add();
  home.command("START EXTRACT *");
  target->execute("DELETE FROM t WHERE id = 2");
  source->execute("INSERT INTO t VALUES (3, 0)");
  source->execute(
      "BEGIN; UPDATE t SET n = 1 WHERE id = 1; UPDATE t SET n = 1 WHERE id = 2; COMMIT");
  source->execute("INSERT INTO t VALUES (4, 0)");
  std::ignore = home.ggsci("START ER *");

  CHECK_THAT(home.await_abend("rep"),
             Contains("cannot update row (id = 2) of " + target->schema() + ".t") &&
                 Contains("with CSN") && Contains("the target has no such row"));
  CHECK(target->rows("t") == Rows{"1|0", "3|0"});
  CHECK_THAT(home.failing_command("WAIT REPLICAT rep"), StartsWith("ERROR: REPLICAT REP abended"));

  target->execute("INSERT INTO t VALUES (2, 0)");
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(EnginePair, "a missing table or column stops replicat, and nothing is lost") {
  source->execute("CREATE TABLE t (id INTEGER PRIMARY KEY, note VARCHAR(9))");
  pipeline.start();
  source->execute("INSERT INTO t VALUES (1, 'kept')");
  CHECK_THAT(home.await_abend("rep"),
             Contains("rep.prm:3:1") && Contains("the target has no table"));

  target->execute("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  std::ignore = home.ggsci("START rep");
  CHECK_THAT(home.await_abend("rep"), Contains("the target has no column note"));

  target->execute("ALTER TABLE t ADD note VARCHAR(9)");
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(EnginePair, "the target's cascades do not run a second time") {
  pipeline.on_both(
      "CREATE TABLE parent (id INTEGER PRIMARY KEY); CREATE TABLE child (id INTEGER PRIMARY "
      "KEY, parent INTEGER, FOREIGN KEY (parent) REFERENCES parent (id) ON DELETE CASCADE)");
  pipeline.start();
  source->execute("INSERT INTO parent VALUES (1), (2); INSERT INTO child VALUES (1, 1), (2, 2)");
  pipeline.wait_until_caught_up();
  source->execute("DELETE FROM parent WHERE id = 1");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("child") == Rows{"2|2"});
}

}  // namespace
}  // namespace trailspan::test
