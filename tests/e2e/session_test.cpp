// What ggsci does without a database: scripts, the shell, editors, terminals; and checkprm.
#include <fmt/core.h>

#include <csignal>

#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

TEST_CASE("OBEY runs a file as it was saved, in order with the shell, and goes on after an error") {
  const Home home;
  write_text(home.path() / "inner.oby", "sh echo \"it's\" inner -- not a comment");
  write_text(home.path() / "outer.oby",
             "\xEF\xBB\xBF-- set-up\r\n\r\n\tDBLOGIN USERID u@nowhere, PASSWORD swordfish\r\nobey "
             "./inner.oby\r\nShell exit 3\r\ninfo mgr\r\n");
  const Outcome outcome = home.ggsci("OBEY outer.oby\nHISTORY 4\n");
  CHECK(outcome.status == 1);
  CHECK_THAT(
      outcome.output,
      Matches(
          R"([\s\S]*ERROR: no database[\s\S]*\nit's inner -- not a comment\n[\s\S]*ended with status 3[\s\S]*Manager is DOWN![\s\S]*7: info mgr\n8: HISTORY 4\n[\s\S]*)"));
  CHECK_THAT(outcome.output, !Contains("swordfish"));

  write_text(home.path() / "loop", "OBEY loop\nOBEY loop");
  CHECK(occurrences(home.failing_command("OBEY loop"), "obey one another") == 1);
  CHECK_THAT(home.failing_command("OBEY absent"), Contains("it is missing"));
}

TEST_CASE("EDIT PARAMS opens the right file, and VIEW PARAMS hides its passwords") {
  const Home home;
  write_text(home.path() / "text", "EXTRACT e1\nUSERID u, PASSWORD swordfish\n");
  Launch edit = home.ggsci_launch("edit params E1\nedit param ./GLOBALS");
  edit.environment = {"VISUAL=", "EDITOR=cp text"};
  CHECK(run(edit).status == 0);
  CHECK(exists(home.path() / "GLOBALS"));
  CHECK(home.command("VIEW PARAMS e1") == "EXTRACT e1\nUSERID u, PASSWORD ***\n");
  CHECK_THAT(home.command("view param mgr\nVIEW GGSEVT"),
             StartsWith("PORT ") && Contains("VIEW PARAMS e1"));
  CHECK_THAT(home.failing_command("EDIT PARAMS ../x"), Contains("cannot name a group"));
}

TEST_CASE("at a terminal, Tab completes a word and the arrow recalls a line") {
  const Home home;
  const std::string command =
      fmt::format("'{}' --home '{}'", program("ggsci").string(), home.path().string());
  const Path typed = home.path() / "typed";
  output_of({"mkfifo", typed});
  Subprocess terminal{
      {{"sh", "-c", R"(exec script -qefc "$1" /dev/null <>"$2")", "-", command, typed},
       "",
       {"TERM=xterm"}}};
  int number = 0;
  for (const char* keys : {"info man\t\n", "\x1b[A\n", "exit\n"}) {
    const std::string prompt = fmt::format(") {}> ", ++number);
    wait_until("ggsci prompts",
               [&] { return terminal.output().find(prompt) != std::string::npos; });
    write_text(typed, keys);
  }
  CHECK(occurrences(terminal.finish().output, "Manager is DOWN!") == 2);
}

TEST_CASE("KILL ends a frozen group for good, and STATUS says so") {
  SqliteDatabase source;
  SqliteDatabase target;
  Pipeline pipeline{source, target, {.manager = "AUTORESTART ER *, WAITSECONDS 0"}};
  const Home& home = pipeline.source_home();
  pipeline.on_both("CREATE TABLE t (n INTEGER)");
  pipeline.start();
  kill(home.process_id("rep"), SIGSTOP);
  source.execute("INSERT INTO t VALUES (1)");

  CHECK(home.command("KILL rep") == "REPLICAT REP killed.\n");
  CHECK(home.command("STATUS *") ==
        "EXTRACT EXT: RUNNING\nEXTRACT PMP: RUNNING\nREPLICAT REP: ABENDED\n");
  pipeline.start();
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE("checkprm passes every sample, and names a mistake's place") {
  for (const char* sample : {"GLOBALS", "ext.prm", "mgr.prm", "pmp.prm", "rep.prm"}) {
    CHECK_THAT(output_of({program("trailspan"), "checkprm", source_folder() / "config" / sample}),
               Contains("is valid"));
  }
  const TemporaryFolder folder;
  write_text(folder.path() / "x.prm", "EXTRACT x\nSOURCEDB sqlite:a\n  EXTRAIL aa\nTABLE main.*;");
  const Outcome outcome = run({{program("trailspan"), "checkprm", folder.path() / "x.prm"}});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output, Contains("x.prm:3:3: ") && Contains("Did you mean EXTTRAIL?"));
}

TEST_CASE("commands are taken as people type them") {
  const Home home;
  SqliteDatabase source;
  SqliteDatabase target;
  for (Database* each : {&source, &target}) each->execute("CREATE TABLE t (id INTEGER)");
  const std::string login = "dblogin sourcedb " + source.url() + "\n";
  CHECK_THAT(home.command(login + R"(add extract e1 tranlog begin now
    add extract e2,begin now
    register extract e3 database container (p1)
    add extract e3, integrated tranlog, threads 2, begin now
    add extract load, sourceistable
    add replicat r1, begin now, exttrail ./dirdat/aa)"),
             Contains("THREADS has no effect"));
  write_text(
      home.path() / "dirprm/E1.prm",
      fmt::format("EXTRACT e1\nSOURCEDB {}\nEXTTRAIL dirdat/aa\nTABLE main.*;", source.url()));
  home.write_parameters(
      "r1", fmt::format("REPLICAT R1\nTARGETDB {}\nMAP *.*, TARGET *.*;", target.url()));
  std::filesystem::rename(home.path() / "dirprm/mgr.prm", home.path() / "dirprm/MGR.prm");
  for (const char* script : {"go.oby", "go.obey", "go.sql", "go"})
    write_text(home.path() / script, "info mgr");

  for (const auto& [typed, answer] : std::initializer_list<std::pair<const char*, const char*>>{
           {"start mgr", "Manager started."},
           {"start E1", "EXTRACT E1 started."},
           {"alter r1, extseqno 0, extrba 0", "REPLICAT altered."},
           {"start r1", "REPLICAT R1 started."},
           {"stats r1 latest", "End of Statistics."},
           {"send r1, stats", "End of Statistics."},
           {"send extract e1 logend", "\nYES\n"},
           {"send r1 status", "Current status: At EOF"},
           {"send *1 getlag", "Sending GETLAG request to REPLICAT R1 ..."},
           {"send manager childstatus", "REPLICAT R1 "},
           {"info *", "EXTRACT    E3 "},
           {"info l*d, tasks", "EXTRACT    LOAD "},
           {"info all;", "MANAGER     RUNNING"},
           {"status all", "REPLICAT    RUNNING     R1"},
           {"view param e1", "EXTTRAIL dirdat/aa"},
           {"   -- indented\n   shell printf \"MARK\\n\"\n   info manager", "MARK\n"},
           {"obey go.oby\nobey go.obey\nobey go.sql\nobey go", "Manager is running"},
           {"help add extract", "ADD EXTRACT group, {TRANLOG"},
           {"stop er *", "REPLICAT R1 stopped."},
           {"cleanup extract e1", "no history"},
           {"stop manager\ny", "Manager stopped."},
           {"start manager\nstop manager !", "Manager stopped."},
           {"delete er * !", "Deleted REPLICAT R1."}}) {
    CAPTURE(typed);
    const Outcome outcome = home.ggsci(typed);
    CHECK_THAT(outcome.output, Contains(answer) && !Contains("ERROR"));
    CHECK(outcome.status == 0);
  }
  CHECK_THAT(home.command("HELP INFO EXTTRAIL"), !Contains("INFO ALL"));
  CHECK_THAT(home.failing_command("HELP STRAT"), Contains("Did you mean START?"));
  CHECK_THAT(home.failing_command("SEND e1, LOGEDN"), Contains("Did you mean LOGEND?"));
  CHECK(run({{program("ggsci"), "-e", "info all"}}).status == 2);
}

}  // namespace
}  // namespace trailspan::test
