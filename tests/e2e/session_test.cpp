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

}  // namespace
}  // namespace trailspan::test
