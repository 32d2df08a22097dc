// Commands, the layouts that scripts parse, and what bad input is answered with.
#include "common/base/text.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

constexpr const char* kClock = R"(\d\d:\d\d:\d\d)";
constexpr const char* kDate = R"(\d{4}-\d\d-\d\d)";

TEST_CASE("every program has --help and --version") {
  const std::string name = GENERATE("manager", "extract", "pump", "replicat", "ggsci");
  CHECK_THAT(output_of({program(name), "--help"}),
             StartsWith("Usage: " + name) && Contains("--home"));
  CHECK_THAT(output_of({program(name), "--version"}), StartsWith(name + " (Trailspan) "));
  CHECK(run({{program(name), "-e"}}).status == 2);
}

TEST_CASE("a script goes on after a failed command, and ends with status 1") {
  const Home home;
  const Outcome outcome = home.ggsci(
      "\xEF\xBB\xBF  -- a comment\r\nINFO AL\r\n\r\nstrat mgr\r\nADD EXTRAKT x\r\n"
      "START x\r\n\tstatus all;\r\nexit\r\nSTART MANAGER\r\n");
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output,
             Contains("\nVersion ") && Contains(") 1> \n") &&
                 Contains("\nERROR: group AL does not exist.") &&
                 Contains("\nERROR: expected a command, not 'strat'. Did you mean START?") &&
                 Contains("\nERROR: expected what to add, not 'EXTRAKT'. Did you mean EXTRACT?") &&
                 Contains("\nERROR: the manager is not running. Run START MANAGER.") &&
                 Contains("\nMANAGER     STOPPED\n") && !Contains("Manager started"));
}

TEST_CASE("only CREATE SUBDIRS makes a folder a home") {
  const TemporaryFolder folder;
  const Outcome outcome = run({{program("ggsci"), "--home", folder.path(), "-c", "INFO ALL"}});
  CHECK_THAT(outcome.output, StartsWith("ERROR") && Contains("Run CREATE SUBDIRS"));
  CHECK(is_empty(folder.path()));

  output_of({program("ggsci"), "--home", folder.path() / "new/home", "-c", "CREATE SUBDIRS", "-c",
             "INFO ALL"});
  CHECK(exists(folder.path() / "new/home/dirprm"));
}

TEST_CASE_METHOD(Scenario,
                 "INFO, STATS, reports and the event log have the layouts that monitors parse") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY)");
  pipeline.start();
  source.execute(
      "INSERT INTO t VALUES (1), (2), (3); UPDATE t SET id = -id WHERE id < 3; DELETE FROM t WHERE "
      "id = 3");
  pipeline.wait_until_caught_up();
  home.command("stop pmp");

  CHECK_THAT(
      home.command("info all"),
      Matches(fmt::format("Program     Status      Group       Lag at Chkpt  Time Since Chkpt\n\n"
                          "MANAGER     RUNNING\n"
                          "EXTRACT     RUNNING     EXT         {0}      {0}\n"
                          "EXTRACT     STOPPED     PMP         {0}      {0}\n"
                          "REPLICAT    RUNNING     REP         {0}      {0}\n",
                          kClock)));
  wait_until("the checkpoint is the trail's size in bytes", [&] {
    return Matches(fmt::format(R"(REPLICAT   REP       Last Started {1} \d\d:\d\d   Status RUNNING
Checkpoint Lag       {0} \(updated {0} ago\)
Process ID           {2}
Log Read Checkpoint  File ./dirdat/bb000000000
                     {1} {0}  RBA {3}
)",
                               kClock, kDate, home.process_id("rep"),
                               file_size(home.path() / "dirdat/bb000000000")))
        .match(home.command("INFO REPLICAT rep"));
  });
  CHECK_THAT(home.command("STATS rep, TOTAL"),
             Matches(fmt::format(R"(Sending STATS request to REPLICAT REP ...

Start of Statistics at {1} {0}.

Replicating from public.t to public.t:

\*\*\* Total statistics since {1} {0} \*\*\*
 +Total inserts +3.00
 +Total updates +2.00
 +Total deletes +1.00
 +Total discards +0.00
 +Total operations +6.00

End of Statistics.
)",
                                 kClock, kDate)));
  CHECK_THAT(home.command("STATS EXTRACT ext"),
             Contains("Extracting from public.t") && Contains(" 6.00"));
  CHECK_THAT(home.failing_command("STATS pmp"), Contains("EXTRACT PMP is not currently running"));
  CHECK_THAT(home.command("VIEW REPORT pmp"), Contains("RMTTRAIL ./dirdat/bb") &&
                                                  Contains("OGG-00991") &&
                                                  Contains("Total operations"));
  CHECK_THAT(home.failing_command("WAIT REPLICAT rep, TIMEOUT 1"),
             Contains("EXTRACT PMP is stopped"));

  const std::string log = home.event_log();
  CHECK_THAT(log, Contains("OGG-00987") && Contains("): stop pmp") &&
                      Contains("Delivery, rep.prm:  REPLICAT REP started."));
  for (const std::string_view line : split_lines(log)) {
    CHECK_THAT(std::string{line},
               Matches(fmt::format(R"({} {}  (INFO    |WARNING )OGG-\d{{5}}  Trailspan [^:]+:  .+)",
                                   kDate, kClock)));
  }
}

TEST_CASE_METHOD(Scenario,
                 "commands may be typed loosely, and steps left out, with or without a manager") {
  pipeline.on_both("CREATE TABLE t (n int)");
  write_text(home.path() / "GLOBALS",
             fmt::format("DATABASE srcdb {}\nDATABASE tgtdb {}", source.url(), target.url()));
  REQUIRE(home.ggsci(R"(
    dblogin userid admin@srcdb, password unused
    add schematrandata PUBLIC allcols
    register extract e1 database
    register extract e1
    add extract e1 integrated tranlog, threads 2 begin now;
    add checkpointtable ggs.chk
    add replicat r1, checkpointtable ggs.chk, exttrail dirdat/E1)")
              .status == 0);
  home.write_parameters("E1",
                        "Extract E1\nUserId admin@srcdb\nExtTrail ./dirdat/E1\nTable Public.T;");
  home.write_parameters(
      "r1", "replicat R1\ntargetdb tgtdb\nassumetargetdefs\nmap public.*, target public.*;");
  source.execute("INSERT INTO t VALUES (1)");
  home.command("start mgr\nstart r*\nstart extract E1\nwait replicat r1");
  CHECK(target.rows("t") == Rows{"1"});
  CHECK_THAT(home.report("r1"), Contains("r1.prm:3:1: ASSUMETARGETDEFS has no effect"));

  // BEGIN NOW passes over what the trail already holds.
  home.command("stop r1\ndelete replicat r1\nadd replicat r1, begin now, exttrail ./dirdat/E1");
  source.execute("INSERT INTO t VALUES (2)");
  home.command("start r1\nwait r1");
  CHECK(target.rows("t") == Rows{"1", "2"});
}

TEST_CASE_METHOD(Scenario,
                 "a wrong password gets one message, and no password is ever shown or readable") {
  source_server.admin().execute("CREATE ROLE guarded LOGIN SUPERUSER PASSWORD 'right-secret'");
  pipeline.options().source_url = source.url_for("guarded:right-secret");
  pipeline.start();
  home.command("STOP ext");

  std::string shown;
  for (const std::string& login :
       {source.url_for("guarded:wrong-secret"),
        source.url() + ", USERID guarded, PASSWORD &\n  'wrong-secret'"}) {
    home.write_parameters(
        "ext",
        fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL ./dirdat/aa\nTABLE public.*;", login));
    const std::string answer = home.failing_command("START ext");
    CHECK_THAT(answer, Contains("password authentication failed") &&
                           Contains("Check the user and password"));
    CHECK(occurrences(answer, "\n") == 1);
    shown += answer + home.command("INFO ext\nVIEW REPORT ext");
  }
  shown += home.failing_command("DBLOGIN SOURCEDB " + source.url_for("guarded:wrong@secret/x"));
  shown += home.failing_command("DBLOGIN SOURCEDB " + source.url() +
                                " USERID guarded PASWORD wrong-secret");
  CHECK_THAT(home.failing_command("DBLOGIN SOURCEDB " + source.url_for("guarded")),
             Contains("none was given"));

  for (const auto& entry : std::filesystem::recursive_directory_iterator{home.path()}) {
    if (entry.path().parent_path().filename() == "dirprm") continue;
    CAPTURE(entry.path());
    CHECK((entry.status().permissions() & ~std::filesystem::perms::owner_all) ==
          std::filesystem::perms::none);
    if (entry.is_regular_file()) shown += read_text(entry.path());
  }
  CHECK(occurrences(shown, "secret") == occurrences(shown, "secret_hash"));
}

TEST_CASE("a source without logical decoding is refused with the remedy") {
  ScenarioWithOwnServers world{{"wal_level = replica"}};
  CHECK_THAT(world.home.failing_command(
                 fmt::format("DBLOGIN SOURCEDB {}\nREGISTER EXTRACT ext", world.source.url())),
             Contains("wal_level is 'replica', and capture needs 'logical'. Run ALTER SYSTEM"));
}

TEST_CASE_METHOD(Scenario, "a missing privilege is named") {
  source_server.admin().execute("CREATE ROLE plain LOGIN");
  target_server.admin().execute("CREATE ROLE plain LOGIN");
  CHECK_THAT(home.failing_command(
                 fmt::format("DBLOGIN SOURCEDB {}\nREGISTER EXTRACT ext", source.url_for("plain"))),
             Contains("Run ALTER ROLE plain REPLICATION"));

  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.options().target_url = target.url_for("plain");
  pipeline.add();
  source.execute("INSERT INTO t VALUES (1)");
  CHECK_THAT(start_until_abend("rep"),
             Contains("GRANT SET ON PARAMETER session_replication_role TO plain"));
  target.execute("GRANT SET ON PARAMETER session_replication_role TO plain");
  CHECK_THAT(start_until_abend("rep"),
             Contains("permission denied for database") && Contains("Grant this user"));
  target.execute(fmt::format("GRANT CREATE ON DATABASE {} TO plain", target.name()));
  CHECK_THAT(start_until_abend("rep"), Contains("permission denied for table t"));
  target.execute("GRANT SELECT, INSERT, UPDATE, DELETE, TRUNCATE ON t TO plain");
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a table or schema that is not there is named, with its line") {
  source.execute("CREATE TABLE orders (n int); CREATE UNLOGGED TABLE scratch (n int)");
  const auto [tables, message] = GENERATE(table<std::string, std::string>({
      {"TABLE public.ordres;", "ext.prm:4:1: cannot capture public.ordres: database"},
      {"TABLE pubic.*;", "has no such schema"},
      {"TABLE public.scratch;", "table public.scratch cannot be captured: it is UNLOGGED"},
  }));
  pipeline.options().tables = tables;
  pipeline.options().maps = "MAP public.orders, TARGET public.orders;";
  pipeline.add();
  CHECK_THAT(home.failing_command("START ext"), Contains(message));
  CHECK_THAT(home.failing_command("START rep"), Contains("the target has no table public.orders"));
  CHECK_THAT(home.failing_command(
                 fmt::format("DBLOGIN SOURCEDB {}\nADD TRANDATA public.ordres", source.url())),
             Contains("has no such table"));
}

TEST_CASE_METHOD(Scenario,
                 "a damaged or missing trail file stops its reader, which skips nothing") {
  pipeline.on_both("CREATE TABLE t (note text)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  home.command("STOP rep");
  for (const char* note : {"first", "second", "third"})
    source.execute(fmt::format("INSERT INTO t VALUES ('{}')", note));
  const Path file = home.path() / "dirdat/bb000000000";
  wait_until("the trail has them",
             [&] { return read_text(file).find("third") != std::string::npos; });
  pipeline.stop();
  const std::string sound = read_text(file);
  std::string damaged = sound;
  damaged.at(damaged.find("second")) = 'S';

  write_text(file, damaged);
  std::ignore = home.ggsci("START rep");
  CHECK_THAT(home.await_abend("rep"),
             Contains("./dirdat/bb000000000 is damaged at RBA") && Contains("sound copy"));
  CHECK(target.rows("t") == Rows{"first"});
  const Rows checkpoint = target.query("SELECT seqno, rba FROM trailspan.checkpoints");

  disk().remove(file);
  CHECK_THAT(home.failing_command("START rep"), Contains("./dirdat/bb000000000: it is missing"));
  CHECK(target.query("SELECT seqno, rba FROM trailspan.checkpoints") == checkpoint);

  write_text(file, sound);
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario,
                 "a password from ENCRYPT PASSWORD logs in, and another product's is refused") {
  source_server.admin().execute("CREATE ROLE guarded_too LOGIN PASSWORD 'swordfish'");
  const std::string answer = home.command("ENCRYPT PASSWORD swordfish BLOWFISH ENCRYPTKEY DEFAULT");
  const std::string encrypted{split_lines(answer).at(0).substr(answer.find(":  ") + 3)};
  const auto login = [&](const std::string& password) {
    return fmt::format(
        "DBLOGIN SOURCEDB {}, USERID guarded_too, PASSWORD {}, AES256, ENCRYPTKEY DEFAULT",
        source.url(), password);
  };
  CHECK_THAT(home.command(login(encrypted)), Contains("Successfully logged"));
  CHECK_THAT(home.failing_command(login("AACAAAAAAAAAAAGAIFAAUDVHCFUGFIYF")),
             Contains("by another product"));
  CHECK_THAT(home.event_log(), !Contains("swordfish"));
}

}  // namespace
}  // namespace trailspan::test
