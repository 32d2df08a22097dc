// Applying to PostgreSQL: the checkpoint, fencing, passing faults and the target's own reactions.
#include <csignal>

#include "tests/support/proxy.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

void await_blocked_session(Database& database) {
  wait_until("replicat waits for a lock",
             [&] { return !database.query("SELECT FROM pg_locks WHERE NOT granted").empty(); });
}

TEST_CASE_METHOD(Scenario, "a commit whose answer is lost is not applied again") {
  Proxy proxy{target_server.port()};
  pipeline.on_both("CREATE TABLE t (n int)");
  // Holds the COMMIT itself for as long as the test holds a lock.
  target.execute(R"(
    CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
    AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
    CREATE CONSTRAINT TRIGGER hold AFTER INSERT ON t INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hold();
    ALTER TABLE t ENABLE ALWAYS TRIGGER hold; SELECT pg_advisory_lock(1))");
  pipeline.options().target_url = target.url_for("admin", proxy.port());
  pipeline.start();
  source.execute("INSERT INTO t VALUES (1)");
  await_blocked_session(target);
  proxy.drop_answers();
  target.execute("SELECT pg_advisory_unlock(1)");
  wait_until("it has committed", [&] { return !target.rows("t").empty(); });
  proxy.cut();

  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"1"});
  CHECK_THAT(home.report("rep"), Contains("lost the connection") && Contains("has resumed"));
}

TEST_CASE_METHOD(ScenarioWithOwnServers,
                 "commits that the target's crash takes back are applied again unasked") {
  target.execute("ALTER SYSTEM SET wal_writer_delay = '10s'");
  target.execute("SELECT pg_reload_conf()");
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  for (std::size_t count = 1; count <= 3; ++count) {
    source.execute("INSERT INTO t VALUES (1)");
    wait_until("it is applied", [&] { return target.rows("t").size() == count; });
    own_target.crash();
    own_target.start();
    wait_until("it is there again", [&] { return target.rows("t").size() == count; });
  }
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(ScenarioWithOwnServers,
                 "a target restored from a backup catches up from the trail") {
  pipeline.on_both("CREATE TABLE t (n int)");
  const bool backup_has_checkpoint = GENERATE(true, false);
  if (backup_has_checkpoint) {
    pipeline.start();
    pipeline.wait_until_caught_up();
    pipeline.stop();
  }
  own_target.stop();
  own_target.back_up();
  own_target.start();
  pipeline.start();
  source.execute("INSERT INTO t VALUES (1), (2)");
  pipeline.wait_until_caught_up();
  own_target.stop();
  own_target.restore();
  own_target.start();
  source.execute("INSERT INTO t VALUES (3)");

  if (!backup_has_checkpoint) {
    CHECK_THAT(home.await_abend("rep"), Contains("it has no checkpoint for this group"));
    home.command("DELETE rep\nADD REPLICAT rep, EXTTRAIL ./dirdat/bb\nSTART rep");
  }
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a frozen replicat cannot write once another has taken over") {
  const bool in_flight = GENERATE(true, false);
  pipeline.on_both(
      "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0); CREATE TABLE log "
      "(n int)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  const auto blocker = target.connect();
  if (in_flight) {
    blocker->execute("BEGIN; SELECT FROM t FOR UPDATE");
  } else {
    kill(home.process_id("rep"), SIGSTOP);
  }
  source.execute("UPDATE t SET n = 1; INSERT INTO log VALUES (1)");
  if (in_flight) {
    await_blocked_session(target);
    kill(home.process_id("rep"), SIGSTOP);
    blocker->execute("ROLLBACK");
  }

  const Home other;
  other.write_parameters("rep", read_text(home.path() / "dirprm/rep.prm"));
  other.command(fmt::format("START MANAGER\nADD REPLICAT rep, EXTTRAIL {}/dirdat/bb\nSTART rep",
                            home.path().string()));
  source.execute("UPDATE t SET n = 2; INSERT INTO log VALUES (2)");
  wait_until("the second has moved on", [&] { return target.rows("t") == Rows{"1|2"}; });
  kill(home.process_id("rep"), SIGCONT);

  CHECK_THAT(home.await_abend("rep"), Contains("another process has taken over"));
  CHECK(target.rows("t") == Rows{"1|2"});
  CHECK(target.rows("log") == Rows{"1", "2"});
  CHECK(other.state("rep") == "RUNNING");
}

TEST_CASE_METHOD(Scenario,
                 "a checkpoint that changes under a replicat stops its next transaction") {
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  target.execute("UPDATE trailspan.checkpoints SET epoch = epoch + 1");
  source.execute("INSERT INTO t VALUES (1)");
  CHECK_THAT(home.await_abend("rep"), Contains("another process has taken over"));
  CHECK(target.rows("t").empty());
}

TEST_CASE_METHOD(Scenario, "a deadlock is retried, and a blocked replicat can still be stopped") {
  pipeline.on_both(
      "CREATE TABLE a (n int PRIMARY KEY); CREATE TABLE b (n int PRIMARY KEY); "
      "INSERT INTO a VALUES (0); INSERT INTO b VALUES (0)");
  pipeline.start();
  const auto rival = target.connect();
  rival->execute("SET deadlock_timeout = '1min'; BEGIN; SELECT FROM b FOR UPDATE");
  source.execute("UPDATE a SET n = 1; UPDATE b SET n = 1");
  await_blocked_session(target);
  rival->execute("SELECT FROM a FOR UPDATE");
  wait_until("it says so",
             [&] { return home.report("rep").find("deadlock detected") != std::string::npos; });
  await_blocked_session(target);
  CHECK_THAT(home.failing_command("WAIT REPLICAT rep, TIMEOUT 1"),
             Contains("did not catch up in 1 seconds"));
  CHECK_THAT(home.command("STOP rep"), Contains("REPLICAT REP stopped."));

  rival->execute("ROLLBACK");
  pipeline.start();
  CHECK(pipeline.difference({"a", "b"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a duplicate key stops replicat with the key and the database's words") {
  pipeline.on_both(
      "CREATE TABLE t (a numeric, b timestamptz, c uuid, d text, PRIMARY KEY (a, b, c, d))");
  pipeline.start();
  const std::string insert =
      "INSERT INTO t VALUES (-120034.0500, '2030-01-02 03:04:05+00', "
      "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', E'x\\nERROR forged')";
  target.execute(insert);
  // The row is gone again within the batch, and the clash must not go with it.
  source.execute(insert + "; DELETE FROM t");
  CHECK_THAT(
      home.await_abend("rep"),
      Contains("cannot insert row (a = -120034.0500, b = 2030-01-02 03:04:05+00, "
               "c = a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11, d = x\\x0aERROR forged) of public.t") &&
          Contains("duplicate key value"));
  CHECK_THAT(home.event_log(), !Contains("\nERROR forged"));
}

TEST_CASE_METHOD(
    Scenario, "the target's triggers fire only if they ask to, and then for each change in order") {
  pipeline.on_both(R"(
    CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE audit (what text);
    CREATE TABLE seen (place serial, what text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      EXECUTE format('INSERT INTO public.%I (what) VALUES ($1)', TG_ARGV[0]) USING concat(TG_OP, NEW.n);
      RETURN NULL;
    END $$;
    CREATE TRIGGER audit AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION note('audit'))");
  target.execute(
      "CREATE TRIGGER watch AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW "
      "EXECUTE FUNCTION note('seen'); ALTER TABLE t ENABLE REPLICA TRIGGER watch");
  pipeline.start();
  source.execute(
      "INSERT INTO t VALUES (1, 1); UPDATE t SET n = 2; UPDATE t SET n = 3; DELETE FROM t");
  CHECK(pipeline.difference({"t", "audit"}) == kEqual);
  CHECK(target.rows("seen") == Rows{"1|INSERT1", "2|UPDATE2", "3|UPDATE3", "4|DELETE"});
}

TEST_CASE_METHOD(Scenario, "truncates keep their place, their company and their switch") {
  pipeline.on_both(R"(
    CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);
    CREATE TABLE base (n int); CREATE TABLE heir () INHERITS (base); CREATE TABLE archive (n int))");
  pipeline.options().maps =
      "MAP public.*, TARGET public.*;\nIGNORETRUNCATES\nMAP public.archive, TARGET public.archive;";
  pipeline.start();
  source.execute(R"(
    INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1); INSERT INTO archive VALUES (1);
    INSERT INTO base VALUES (1); INSERT INTO heir VALUES (1);
    TRUNCATE parent, archive, ONLY base CASCADE; INSERT INTO parent VALUES (1), (2))");
  CHECK(pipeline.difference({"parent", "child", "ONLY base", "heir"}) == kEqual);
  CHECK(target.rows("archive") == Rows{"1"});
}

TEST_CASE_METHOD(Scenario, "GROUPTRANSOPS sets how many source transactions share a commit") {
  const auto [parameter, commits] = GENERATE(table<std::string, std::string>(
      {{"", "1"}, {"GROUPTRANSOPS 1", "10"}, {"GROUPTRANSOPS 5\nNOBATCHSQL", "4"}}));
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.options().maps = parameter + "\nMAP public.*, TARGET public.*;";
  pipeline.add();
  target.execute("ALTER TABLE t ADD applied_in xid8 DEFAULT pg_current_xact_id()");
  for (int i = 0; i < 10; ++i) source.execute("INSERT INTO t VALUES (1), (2)");
  home.command("START EXTRACT *");
  wait_until("the trail has them all",
             [&] { return home.command("STATS pmp").find(" 20.00") != std::string::npos; });
  home.command("STOP pmp\nSTART pmp");
  pipeline.start();
  pipeline.wait_until_caught_up();
  CHECK(target.value("SELECT count(*), count(DISTINCT applied_in) FROM t") == "20|" + commits);
}

TEST_CASE_METHOD(
    Scenario, "rows that each need a statement of their own outlast the clearing of statements") {
  // Twelve large values make 4096 combinations of the ones that an update leaves unsent.
  std::string columns;
  std::string assignments;
  for (int i = 0; i < 12; ++i) {
    columns += fmt::format(
        ", ADD c{0} text DEFAULT repeat('x', 2100), ALTER c{0} SET STORAGE EXTERNAL", i);
    assignments += fmt::format(", c{0} = CASE (id >> {0}) % 2 WHEN 0 THEN c{0} ELSE 'new' END", i);
  }
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t ADD n int" + columns +
                   "; INSERT INTO t (id) SELECT generate_series(1, 2500)");
  pipeline.start();
  for (const char* n : {"1", "2"}) {
    source.execute(fmt::format("UPDATE t SET n = {}{}", n, assignments));
    CHECK(pipeline.difference({"(SELECT md5(t::text) FROM t) AS t"}) == kEqual);
  }
}

TEST_CASE_METHOD(Scenario, "KEYCOLS on a column whose old value is not logged is refused") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, code int)");
  pipeline.options().maps = "MAP public.t, TARGET public.t, KEYCOLS (code);";
  pipeline.start();
  source.execute("INSERT INTO t VALUES (1, 1)");
  CHECK_THAT(home.await_abend("rep"), Contains("ADD TRANDATA public.t, ALLCOLS"));
}

TEST_CASE_METHOD(Scenario, "database links that are dead but open are found and replaced") {
  Proxy to_source{source_server.port()};
  Proxy to_target{target_server.port()};
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.options().source_url = source.url_for("admin", to_source.port());
  pipeline.options().target_url = target.url_for("admin", to_target.port());
  pipeline.start();
  source.execute("INSERT INTO t VALUES (1)");
  pipeline.wait_until_caught_up();
  to_source.stall();
  to_target.stall();
  source.execute("INSERT INTO t VALUES (2)");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK_THAT(home.report("ext"), Contains("it has been silent"));
  CHECK_THAT(home.report("rep"), Contains("it has been silent"));
}

TEST_CASE_METHOD(Scenario, "integers reach columns of any other width exactly, or not at all") {
  source.execute("CREATE TABLE t (id int2 PRIMARY KEY, a int8, b int4, c int8)");
  target.execute("CREATE TABLE t (id int8 PRIMARY KEY, a int4, b int8, c int2)");
  pipeline.start();
  source.execute(
      "INSERT INTO t SELECT n, n * 65537, -n * 65537, n FROM generate_series(-300, 300) n");
  pipeline.wait_until_caught_up();
  source.execute(
      "UPDATE t SET a = -2147483648, b = 2147483647, c = -32768 WHERE id = -1; DELETE FROM t WHERE "
      "id = 2");
  CHECK(pipeline.difference({"t"}) == kEqual);
  source.execute("UPDATE t SET c = 32768 WHERE id = 1");
  CHECK_THAT(home.await_abend("rep"),
             Contains("(id = 1)") && Contains("column c cannot hold 32768 exactly"));
}

}  // namespace
}  // namespace trailspan::test
