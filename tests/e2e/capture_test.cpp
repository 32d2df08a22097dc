// Reading PostgreSQL's log: order, acknowledgement, large transactions and bulk reads.
#include <csignal>

#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

// Enough log to make extract read in bulk, call after call. Each switch skips to a new 16 MB file,
// and each checkpoint is a restart point.
void write_backlog(Database& source) {
  for (int part = 0; part < 20; ++part) {
    source.execute("INSERT INTO t SELECT g, repeat('x', 900) FROM generate_series(1, 500) g");
    source.execute("INSERT INTO t SELECT generate_series(1, 12000)");
    source.execute("SELECT pg_switch_wal(); CHECKPOINT");
  }
}

TEST_CASE_METHOD(Scenario,
                 "a transaction that began earlier and commits later is not taken for a repeat") {
  pipeline.on_both("CREATE TABLE t (who text)");
  pipeline.start();
  const auto slow = source.connect();
  slow->execute("BEGIN; INSERT INTO t VALUES ('slow')");
  source.execute("INSERT INTO t VALUES ('quick')");
  pipeline.wait_until_caught_up();
  home.kill("ext");
  pipeline.start();
  slow->execute("COMMIT");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"quick", "slow"});
}

TEST_CASE_METHOD(
    Scenario, "an extract killed in the middle of a COPY writes it once, and confirms none of it") {
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.options().megabytes = 1;
  pipeline.start();
  source.execute("COPY t FROM PROGRAM 'seq 600000'");  // many rows share each log record
  const std::string after = source.value("SELECT pg_current_wal_insert_lsn()");
  wait_until("part of it is in the trail", [&] { return home.trail_files("aa").size() > 1; });
  kill(home.process_id("ext"), SIGSTOP);
  REQUIRE(home.trail_files("aa").size() < 5);
  CHECK(slot(fmt::format("confirmed_flush_lsn < '{}'", after)) == "t");
  CHECK(target.rows("t").empty());

  home.kill("ext");
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "the slot is never ahead of the trail, whenever extract dies") {
  pipeline.on_both("CREATE TABLE t (n int)");
  source.execute("CREATE SCHEMA other; CREATE TABLE other.noise (n int)");
  pipeline.start();
  const TemporaryFolder scripts;
  write_text(scripts.path() / "sql",
             "INSERT INTO t VALUES (1);\nINSERT INTO other.noise VALUES (1);");
  Subprocess writer{{{postgres_program("pgbench"), "-n", "-R2000", "-t12000", "-f",
                      scripts.path() / "sql", source.url()}}};
  while (writer.is_running()) {
    // Dies just after a confirmation. Its next start would refuse a slot that had gone too far.
    const std::string confirmed = slot("confirmed_flush_lsn");
    wait_until("it confirms",
               [&] { return slot("confirmed_flush_lsn") != confirmed || !writer.is_running(); });
    home.kill("ext");
    home.command("START ext");
  }
  pipeline.wait_until_caught_up();
  CHECK(target.value("SELECT count(*) FROM t") == "12000");
}

TEST_CASE_METHOD(ScenarioWithOwnServers,
                 "an idle extract lets the slot advance and the server shut down") {
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.start();
  const auto write_elsewhere = [&] {
    own_source.admin().execute(
        "CREATE TABLE IF NOT EXISTS b (n int); INSERT INTO b SELECT generate_series(1, 50000)");
    return source.value("SELECT pg_current_wal_flush_lsn()");
  };
  const std::string end = write_elsewhere();
  wait_until("the slot has passed that log", [&] {
    source.execute("CHECKPOINT");  // the restart point moves only to the snapshots that this logs
    return slot(fmt::format("restart_lsn >= '{}'", end)) == "t";
  });

  write_elsewhere();
  own_source.stop();
  wait_until("INFO tells",
             [&] { return home.command("INFO ext").find("Retrying") != std::string::npos; });
  CHECK(home.state("ext") == "RUNNING");
  own_source.start();
  source.execute("INSERT INTO t VALUES (1)");
  CHECK(pipeline.difference({"t"}) == kEqual);

  // The same for an extract that has had nothing to confirm since it started.
  home.command("STOP ext\nSTART ext");
  wait_until("it streams", [&] {
    return source.query("SELECT state FROM pg_stat_replication") == Rows{"streaming"};
  });
  own_source.stop();
  own_source.start();
}

TEST_CASE_METHOD(ScenarioWithOwnServers, "a slot that a crash has put back repeats nothing") {
  pipeline.on_both("CREATE TABLE t (n int, filler text)");
  pipeline.start();
  for (int i = 0; i < 1000; ++i) source.execute("INSERT INTO t VALUES (1)");
  pipeline.wait_until_caught_up();
  const std::string end = source.value("SELECT pg_current_wal_flush_lsn()");
  wait_until("all is confirmed",
             [&] { return slot(fmt::format("confirmed_flush_lsn >= '{}'", end)) == "t"; });
  pipeline.stop();
  own_source.crash();
  own_source.start();
  REQUIRE(slot(fmt::format("confirmed_flush_lsn < '{}'", end)) == "t");

  if (GENERATE(false, true)) write_backlog(source);
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE("the server keeps hearing from an extract whose trail is blocked") {
  ScenarioWithOwnServers world{{"wal_sender_timeout = 2s"}};
  Home& home = world.home;
  world.pipeline.on_both("CREATE TABLE t (n int, filler text)");
  // With no pump between them, a frozen manager blocks the extract's own writes.
  world.pipeline.add();
  home.command("DELETE pmp\nDELETE EXTTRAIL ./dirdat/aa\nADD RMTTRAIL ./dirdat/bb, EXTRACT ext");
  home.write_parameters("ext",
                        fmt::format("EXTRACT ext\nSOURCEDB {}\nRMTHOST 127.0.0.1, MGRPORT {}\n"
                                    "RMTTRAIL ./dirdat/bb\nTABLE public.*;",
                                    world.source.url(), home.port()));
  world.pipeline.start();
  world.pipeline.wait_until_caught_up();
  const std::string sender = world.slot("active_pid");

  kill(home.process_id("MGR"), SIGSTOP);
  const std::string blocked_at = world.source.value(
      "INSERT INTO t SELECT g, repeat('x', 500) FROM generate_series(1, 60000) g; SELECT "
      "clock_timestamp()");
  wait_until("reports have gone on for twice the timeout", [&] {
    return world.source.query(fmt::format("SELECT reply_time > '{}'::timestamptz + '4s' "
                                          "FROM pg_stat_replication WHERE pid = {}",
                                          blocked_at, sender)) == Rows{"t"};
  });
  kill(home.process_id("MGR"), SIGCONT);
  CHECK(world.pipeline.difference({"t"}) == kEqual);
  CHECK_THAT(world.own_source.log(), !Contains("replication timeout"));
}

TEST_CASE_METHOD(Scenario, "savepoints and interleaved writers survive spilling on the server") {
  source.execute(
      fmt::format("ALTER DATABASE {} SET logical_decoding_work_mem = '64kB'", source.name()));
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.start();
  const auto other = source.connect();
  source.execute("BEGIN; INSERT INTO t SELECT generate_series(1, 5000); SAVEPOINT s");
  other->execute("BEGIN; INSERT INTO t SELECT generate_series(-5000, -1)");
  source.execute("INSERT INTO t SELECT generate_series(5001, 10000); ROLLBACK TO s");
  other->execute("ROLLBACK; INSERT INTO t VALUES (0)");
  source.execute("COMMIT");
  pipeline.wait_until_caught_up();
  CHECK(target.value("SELECT count(*), min(n), max(n) FROM t") == "5001|0|5000");
}

TEST_CASE_METHOD(Scenario, "a prepared transaction arrives when it commits, across a restart") {
  pipeline.on_both("CREATE TABLE t (outcome text)");
  pipeline.start();
  source.execute("BEGIN; INSERT INTO t VALUES ('committed'); PREPARE TRANSACTION 'yes'");
  source.execute("BEGIN; INSERT INTO t VALUES ('rolled back'); PREPARE TRANSACTION 'no'");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t").empty());
  home.kill("ext");
  source.execute("ROLLBACK PREPARED 'no'");
  pipeline.start();
  source.execute("COMMIT PREPARED 'yes'");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"committed"});
}

TEST_CASE_METHOD(Scenario, "WAIT also covers commits that did not wait for the disk") {
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.start();
  source.execute("SET synchronous_commit = off");
  for (std::size_t count = 1; count <= 20; ++count) {
    source.execute("INSERT INTO t VALUES (1)");
    pipeline.wait_until_caught_up();
    CHECK(target.rows("t").size() == count);
  }
}

TEST_CASE_METHOD(ScenarioWithOwnServers,
                 "a backlog is read in bulk, and by streaming if that fails") {
  const bool has_room = GENERATE(true, false);
  source.execute(fmt::format("ALTER DATABASE {} SET log_statement = 'all'", source.name()));
  if (!has_room)
    source.execute(fmt::format("ALTER DATABASE {} SET temp_file_limit = '1MB'", source.name()));
  pipeline.on_both("CREATE TABLE t (n int, filler text)");
  pipeline.add();
  write_backlog(source);
  source.execute("INSERT INTO t SELECT g, repeat('y', 1500) FROM generate_series(1, 50000) g");
  write_backlog(source);
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK(occurrences(own_source.log(), "pg_logical_slot_peek_binary_changes") > 5);
  CHECK(occurrences(home.report("ext"), "a bulk read failed") == (has_room ? 0 : 1));
  wait_until("it streams again",
             [&] { return !source.query("SELECT FROM pg_stat_replication").empty(); });
}

TEST_CASE_METHOD(Scenario,
                 "a type that needs text may first appear in the middle of a transaction") {
  pipeline.on_both("CREATE TABLE t (n int, filler text); CREATE TABLE lists (items int[])");
  pipeline.add();
  const bool in_bulk = GENERATE(false, true);
  source.execute(
      "BEGIN; INSERT INTO t VALUES (-1); INSERT INTO lists VALUES ('{1,2}'); "
      "INSERT INTO t VALUES (-2); COMMIT");
  if (in_bulk) write_backlog(source);
  pipeline.start();
  CHECK(pipeline.difference({"t", "lists"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a transaction larger than any batch or trail file is applied as one") {
  pipeline.on_both(
      "CREATE TABLE t (id int PRIMARY KEY, filler text); CREATE TABLE blobs (data text)");
  pipeline.options().megabytes = 5;
  pipeline.options().maps = "GROUPTRANSOPS 10\nMAP public.*, TARGET public.*;";
  pipeline.start();
  source.execute(
      "BEGIN; INSERT INTO t SELECT g, repeat('x', 100) FROM generate_series(1, 400000) g; "
      "INSERT INTO blobs VALUES (repeat('0123456789', 20000000)); "
      "UPDATE t SET filler = 'y' WHERE id % 4 = 0; COMMIT");
  wait_until(
      "it has arrived",
      [&] {
        const std::string seen =
            target.value("SELECT count(*) FILTER (WHERE filler = 'y'), count(*) FROM t");
        REQUIRE((seen == "0|0" || seen == "100000|400000"));
        return seen != "0|0";
      },
      5min);
  CHECK(pipeline.difference({"t", "(SELECT md5(data), length(data) FROM blobs) AS b"}) == kEqual);
  CHECK(home.trail_files("bb").size() > 10);
}

}  // namespace
}  // namespace trailspan::test
