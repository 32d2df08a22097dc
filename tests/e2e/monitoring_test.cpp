#include <csignal>
#include <set>

#include "tests/contract/one_engine.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

TEST_CASE_METHOD(OneEngine,
                 "STATS narrows, sums and resets its counts, and reports carry them too") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY); CREATE TABLE u (id INTEGER PRIMARY KEY)");
  pipeline.options().maps =
      "REPORTCOUNT EVERY 3 RECORDS, RATE\nSTATOPTIONS RESETREPORTSTATS\nMAP *.*, TARGET *.*;";
  pipeline.start();
  insert({1, 2});
  source->execute("INSERT INTO u VALUES (1)");
  home.command("WAIT rep\nSEND rep, REPORT\nSTATS rep, RESET");
  source->execute("DELETE FROM t WHERE id = 1");
  pipeline.wait_until_caught_up();

  const std::string all = home.command("send rep, stats");
  for (const char* period : {"Total", "Daily", "Hourly", "Latest"})
    CHECK(occurrences(all, fmt::format("*** {} statistics since ", period)) == 2);
  CHECK_THAT(
      home.command(fmt::format("stats rep latest table {}.t", schema)),
      Matches(
          R"([^]*\.t:\n\n\*\*\* Latest .*\n +Total inserts +0\.00\n +Total updates +0\.00\n +Total deletes +1\.00\n.*\n +Total operations +1\.00\n\nEnd of Statistics\.\n)") &&
          !Contains(".u"));
  CHECK_THAT(home.command("STATS REPLICAT rep, TOTAL, TOTALSONLY *.*"),
             Matches(R"([^]*Cumulative totals[^]*inserts +3\.00[^]*operations +4\.00\n[^]*)"));
  CHECK_THAT(home.command("STATS rep, TOTAL, TOTALSONLY *, REPORTRATE MIN"),
             Matches(R"([^]*Total inserts/minute: +\d+\.\d\d\n[^]*)"));
  CHECK(json("STATS ext, TOTAL", {"/groups/0/tables/0/source", "/groups/0/tables/0/total/inserts",
                                  "/groups/0/tables/0/total/deletes",
                                  "/groups/0/tables/0/daily"}) == schema + ".t|2|1|-");

  wait_until("the records are counted", [&] {
    return Matches(R"([^]*\n[34] records processed as of .* \(rate \d+,delta \d+\)\n[^]*)")
        .match(home.report("rep"));
  });
  home.command("STOP rep");
  CHECK_THAT(
      home.report("rep"),
      Matches(
          R"([^]*Report statistics[^]*inserts +2\.00[^]*End of Statistics[^]*\.t:\n\n.*\n +Total inserts +0\.00[^]*)"));
}

TEST_CASE_METHOD(OneEngine,
                 "an idle source has no lag, and a frozen extract shows in every group behind it") {
  CAPTURE(engine);
  home.write_parameters(
      "mgr", fmt::format("PORT {}\nLAGCRITICALSECONDS 1\nDOWNREPORTMINUTES 5", home.port()));
  pipeline.add();
  home.command("ADD HEARTBEATTABLE, FREQUENCY 1\nSTART ER *");
  const auto field = [&](const std::string& name) {
    return json("LAG REPLICAT rep", {"/groups/0/" + name});
  };
  std::set<std::string> heartbeats;
  wait_until("three heartbeats have come", [&] {
    heartbeats.insert(field("heartbeat/sent"));
    return heartbeats.size() > 3;
  });
  CHECK(std::stod(field("heartbeat/lag_seconds")) > 0);
  wait_until("there is no lag", [&] { return std::stod(field("lag_seconds")) < 1; });
  CHECK(dump("bb", {"/type"}).empty());

  kill(home.process_id("ext"), SIGSTOP);
  const std::string warning =
      "WARNING OGG-00947  Trailspan Manager, mgr.prm:  Lag for REPLICAT REP is 00:00:";
  const std::size_t earlier = occurrences(home.event_log(), warning);
  wait_until("the manager warns", [&] { return occurrences(home.event_log(), warning) > earlier; });
  CHECK_THAT(home.command("INFO ALL"),
             !Contains("EXT         00:00:00") && !Contains("REP         00:00:00"));
  CHECK_THAT(home.command("SEND ext LOGEND"), Contains("\nNO\n"));
  kill(home.process_id("ext"), SIGCONT);
  wait_until("the lag is gone", [&] { return std::stod(field("lag_seconds")) < 1; });

  home.command("DELETE HEARTBEATTABLE");
  wait_until("no heartbeat is expected", [&] { return field("heartbeat/period_seconds") == "0"; });
  home.command("KILL pmp");
  wait_until("the manager tells",
             [&] { return Contains("EXTRACT PMP is down (ABENDED).").match(home.event_log()); });
  CHECK(json("INFO ALL", {"/manager/status", "/groups/1/name", "/groups/1/status",
                          "/groups/1/is_pump"}) == "RUNNING|PMP|ABENDED|true");
  CHECK_THAT(home.failing_command("LAG *"), Contains("EXTRACT PMP is not currently running") &&
                                                Contains("to REPLICAT REP ...\nLast record lag"));
}

TEST_CASE(
    "retained log, the transaction that holds it and a forgotten slot are told of, while extract "
    "is stopped") {
  ScenarioWithOwnServers world{
      {"max_slot_wal_keep_size = 128MB"},
      {.tables = "WARNLONGTRANS 1S\nWARNRETAINEDLOG 4, CHECKINTERVAL 1S\nTABLE public.*;"}};
  Home& home = world.home;
  world.pipeline.on_both("CREATE TABLE t (n int, filler text)");
  world.pipeline.start();
  world.source.execute("SELECT pg_create_logical_replication_slot('forgotten', 'pgoutput')");
  const auto session = world.source.connect();
  const std::string id = session->value("BEGIN; SELECT pg_current_xact_id()");
  const std::string owner =
      fmt::format("session {} of admin", session->value("SELECT pg_backend_pid()"));
  CHECK_THAT(home.command("SEND EXTRACT ext, SHOWTRANS"),
             Matches("[^]*XID: +" + id + "\n[^]*") && Contains(owner));
  CHECK_THAT(home.command("SEND ext, SHOWTRANS DURATION 1 HOURS"),
             Contains("No transactions found."));
  home.command("STOP ext");

  const auto write = [&](int megabytes) {
    world.source.execute(
        fmt::format("INSERT INTO t SELECT n, repeat('x', 1000) FROM generate_series(1, {}) n",
                    megabytes * 1000));
  };
  const auto await_log = [&](const std::string& text) {
    wait_until(text, [&] { return Contains(text).match(home.event_log()); });
  };
  write(5);
  await_log(
      fmt::format("MB of log for EXTRACT EXT. Keep the extract running, or delete it if it is no "
                  "longer wanted. The oldest open transaction is {} ({}",
                  id, owner));
  await_log(fmt::format("Long running transaction {} ({}", id, owner));
  await_log("MB of log for slot forgotten, which nothing is reading.");
  write(64);
  await_log("and has room for 128 MB.");
  const Outcome detail =
      run({{program("ggsci"), "--home", home.path(), "--json"}, "INFO ext, DETAIL\n"});
  CHECK(std::stoll(json_fields(detail.output, {"/groups/0/source/retained_bytes"}).at(0)) >
        69'000'000);

  session->execute("ROLLBACK");
  home.command("DELETE EXTRACT ext");
  CHECK(world.source.query("SELECT slot_name FROM pg_replication_slots") == Rows{"forgotten"});
}

TEST_CASE_METHOD(OneEngine, "INFO and DELETE reach trails, logging and checkpoints") {
  CAPTURE(engine);
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  pipeline.start();
  home.command("WAIT rep\nSTOP ER *");
  CHECK(json("INFO EXTTRAIL ./dirdat/a*", {"/trails/0/extract", "/trails/0/rba", "/trails/1"}) ==
        fmt::format("EXT|{}|-", file_size(home.path() / "dirdat/aa000000000")));
  home.command("ALTER RMTTRAIL ./dirdat/bb, MEGABYTES 7\nSTART pmp");
  CHECK_THAT(home.command("INFO RMTTRAIL"), Contains("File Size: 7M"));
  CHECK_THAT(home.failing_command("DELETE RMTTRAIL ./dirdat/bb"),
             Contains("EXTRACT PMP is running"));
  CHECK_THAT(home.failing_command("INFO EXTTRAIL ./dirdat/zz"),
             Contains("there is no EXTTRAIL ./dirdat/zz"));

  CHECK_THAT(
      home.command(fmt::format("DBLOGIN SOURCEDB {}\nINFO TRANDATA {}.t", source->url(), schema)),
      Contains(fmt::format("enabled for table {}.t (before image: {})", schema,
                           engine == "postgres" ? "key" : "whole row")));
  const std::string login = fmt::format("DBLOGIN SOURCEDB {}\n", target->url());
  if (engine == "postgres")
    CHECK_THAT(home.command(login + "INFO SCHEMATRANDATA public"),
               Contains("disabled for table public.t"));
  CHECK_THAT(home.command(login + "INFO CHECKPOINTTABLE ggs.chk"),
             Contains("REP       Seqno 0, RBA "));
  CHECK_THAT(home.failing_command(login + "DELETE CHECKPOINTTABLE ggs.chk !"),
             Contains("REPLICAT REP keeps its checkpoint there"));
  const Home other;
  CHECK_THAT(other.failing_command(login + "DELETE CHECKPOINTTABLE"),
             Contains("other homes may still need"));
  CHECK_THAT(other.command(login + "DELETE CHECKPOINTTABLE !\nINFO CHECKPOINTTABLE"),
             Contains("holds no checkpoint"));
}

TEST_CASE_METHOD(Scenario, "an ACCESSRULE shuts out a paired home until the manager is refreshed") {
  Home receiver{"ACCESSRULE, PROG *, IPADDR 127.0.0.*, ALLOW"};
  pipeline.options().pump_port = receiver.port();
  pipeline.add();
  receiver.command("START MANAGER");
  home.pair_with(receiver, receiver.port());
  const auto set_rule = [&](const std::string& rule) {
    receiver.write_parameters("mgr", fmt::format("PORT {}\n{}", receiver.port(), rule));
    receiver.command("REFRESH MANAGER");
  };
  set_rule("ACCESSRULE, PROG SERVER, IPADDR 192.0.2.*, ALLOW");
  CHECK_THAT(home.failing_command("START EXTRACT *"),
             Contains("access is denied to 127.0.0.1: no ACCESSRULE allows"));
  set_rule("ACCESSRULE, PROG *, IPADDR 127.0.0.1, DENY");
  CHECK_THAT(home.failing_command("START pmp"),
             Contains("the ACCESSRULE at dirprm/mgr.prm:2:1 says so"));
  CHECK(receiver.trail_files("bb").empty());
  set_rule("ACCESSRULE, IPADDR 127.0.0.1, ALLOW");
  home.command("START pmp");
  wait_until("the trail arrives", [&] { return !receiver.trail_files("bb").empty(); });
}

}  // namespace
}  // namespace trailspan::test
