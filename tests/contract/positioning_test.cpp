#include "tests/contract/one_engine.h"

namespace trailspan::test {
namespace {

// Transactions 1 to 4 are in the trails, and the replicat has applied none.
struct Backlog : OneEngine {
  Backlog() {
    pipeline.on_both("CREATE TABLE t (id INTEGER)");
    pipeline.add();
    home.command("START EXTRACT *");
    for (int id = 1; id <= 4; ++id) {
      times.push_back(mark());
      insert({id});
    }
    mark();
    wait_until("the pump has caught up",
               [&] { return home.command("SEND pmp LOGEND").ends_with("YES\n"); });
    csns = dump("bb", {"/csn"});
  }

  // Runs the commands, and returns the rows that have come since the last call.
  Rows applied(const std::string& commands) {
    home.command(commands);
    pipeline.wait_until_caught_up();
    home.command("STOP rep");
    Rows rows = target->rows("t");
    target->execute("DELETE FROM t");
    return rows;
  }

  std::vector<std::string> times;  // just before each
  std::vector<std::string> csns;
};

TEST_CASE_METHOD(Backlog, "a replicat starts at a CSN, a time or an RBA, forwards and back") {
  CAPTURE(engine);
  CHECK(applied("START REPLICAT rep, ATCSN " + csns[2]) == Rows{"3", "4"});
  CHECK(applied("alter rep, extseqno 0, extrba 0\nSTART rep AFTERCSN " + csns[2]) == Rows{"4"});
  CHECK_THAT(home.command("ALTER REPLICAT rep, BEGIN " + times[1]), Contains("a second time"));
  CHECK(applied("START rep") == Rows{"2", "3", "4"});
  CHECK(applied(fmt::format("ALTER rep, EXTRBA {}\nSTART rep", dump("bb", {"/rba"}).at(3))) ==
        Rows{"4"});
  CHECK(applied(fmt::format("DELETE rep\nADD REPLICAT rep, CSN {}, EXTTRAIL ./dirdat/bb\nSTART rep",
                            csns[1])) == Rows{"2", "3", "4"});
  CHECK_THAT(home.command("START rep, ATCSN " + csns[0]), Contains("is already past CSN"));
  CHECK(applied("INFO rep").empty());
  CHECK_THAT(home.failing_command("START rep, ATCSN 1:2:3"),
             Contains("is not a CSN of this trail"));

  // What the trail does not have yet is skipped when it comes, whatever crashes meanwhile.
  home.command("STOP pmp");
  insert({5});
  const std::string later = mark();
  insert({6});
  home.command(fmt::format("ALTER rep, BEGIN {}\nSTART rep\nKILL rep", later));
  CHECK_THAT(home.command("INFO rep"), Contains("Skipping"));
  CHECK(applied("START ER *") == Rows{"6"});
  CHECK_THAT(home.command("INFO rep"), !Contains("Skipping"));
}

TEST_CASE_METHOD(Backlog, "a position that is no transaction's start is refused with one that is") {
  const int rba = std::stoi(dump("bb", {"/rba"}).at(1));
  const std::string refusal =
      home.failing_command(fmt::format("ALTER rep, EXTSEQNO 0, EXTRBA {}", rba + 1));
  REQUIRE_THAT(refusal, Contains("lies inside a record") &&
                            Contains("The nearest valid position is EXTSEQNO 0, EXTRBA "));
  const auto suggestion = [&](std::size_t at) {
    return refusal.substr(at, refusal.find_first_not_of("EXTSQNORBA0123456789, ", at) - at);
  };
  CHECK(applied(fmt::format("ALTER rep, {}\nSTART rep", suggestion(refusal.rfind("EXTSEQNO")))) ==
        Rows{"3", "4"});
  CHECK(applied(fmt::format("ALTER rep, {}\nSTART rep",
                            suggestion(refusal.find("is EXTSEQNO") + 3))) == Rows{"2", "3", "4"});
  CHECK_THAT(home.failing_command("ALTER rep, EXTSEQNO 7"), Contains("does not reach that far"));
  CHECK_THAT(home.failing_command("ALTER rep, BEGIN NOW, EXTRBA 0"), Contains("two positions"));

  home.command("STOP pmp\nALTER EXTRACT pmp, ETROLLOVER\nSTART pmp");
  insert({5});
  CHECK(applied("START rep") == Rows{"5"});
  CHECK(applied("ALTER rep, EXTSEQNO 1, EXTRBA 0\nSTART rep") == Rows{"5"});
  std::filesystem::remove(home.path() / "dirdat/bb000000000");
  CHECK_THAT(home.failing_command("ALTER rep, BEGIN " + times[0]),
             Contains("have been purged") && Contains("The nearest valid position is BEGIN "));
  CHECK_THAT(home.failing_command("ALTER rep, EXTSEQNO 0"),
             Contains("that file is gone") && Contains("EXTSEQNO 1, EXTRBA 0"));
}

TEST_CASE_METHOD(
    Backlog, "END stops a group in front of the first later transaction, on an idle source too") {
  CAPTURE(engine);
  const std::string usual = read_text(home.path() / "dirprm/rep.prm");
  home.write_parameters("rep", fmt::format("{}BEGIN {}\nEND {}", usual, times[1], times[3]));
  home.command("START rep");
  home.await_state("rep", "STOPPED");
  CHECK(target->rows("t") == Rows{"2", "3"});

  home.command("DELETE HEARTBEATTABLE\nSTOP ext");
  const std::string extract = read_text(home.path() / "dirprm/ext.prm");
  const std::string soon = trail::format_commit_time(wall_clock() + 2s);
  home.write_parameters("ext", extract + "END " + soon);
  home.write_parameters("rep", usual + "END " + soon);
  home.command("START ER *");
  for (const char* group : {"ext", "rep"}) home.await_state(group, "STOPPED");
  insert({5});
  home.command("START ext");
  home.await_state("ext", "STOPPED");
  CHECK(dump("aa", {"/after/id"}) == Rows{"1", "2", "3", "4"});

  home.write_parameters("ext", extract);
  home.write_parameters("rep", usual);
  CHECK(applied("START ER *") == Rows{"2", "3", "4", "5"});
}

TEST_CASE_METHOD(
    Backlog, "an extract can skip ahead, and is told where to find what its source no longer has") {
  CAPTURE(engine);
  home.command("STOP ext");
  for (const std::string& command :
       {"ALTER EXTRACT ext, BEGIN " + times[1], "START EXTRACT ext, ATCSN " + csns[1]})
    CHECK_THAT(home.failing_command(command),
               Contains("the source no longer has it") && Contains("EXTTRAILSOURCE ./dirdat/aa"));
  home.write_parameters("late",
                        fmt::format("EXTRACT late\nSOURCEDB {}\nEXTTRAIL ./dirdat/la\nTABLE {}.*;",
                                    source->url(), schema));
  // A binlog could be read from there, but for this.
  if (is_mysql(engine)) source->execute("CREATE TABLE later (id INTEGER)");
  CHECK_THAT(home.failing_command("ADD EXTRACT late, TRANLOG, BEGIN " + times[0]),
             Contains("The nearest valid position is BEGIN NOW"));
  CHECK_THAT(home.command("UNREGISTER EXTRACT late"), Contains("holds nothing"));

  insert({5});
  CHECK_THAT(home.command("ALTER EXTRACT ext, BEGIN NOW"), Contains("are left out"));
  insert({6});
  CHECK(applied("START ER *") == Rows{"1", "2", "3", "4", "6"});
  const std::vector<std::string> all = dump("aa", {"/csn"});
  CHECK(std::ranges::is_sorted(all));
}

TEST_CASE_METHOD(
    OneEngine,
    "an abend names the command that skips its transaction, and the skipped rows are kept") {
  CAPTURE(engine);
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT)");
  target->execute("INSERT INTO t VALUES (3, 'mine')");
  pipeline.add();
  source->execute("INSERT INTO t VALUES (1, 'a')");
  source->execute("INSERT INTO t VALUES (2, 'two\nlines'), (3, NULL)");
  source->execute("INSERT INTO t VALUES (4, 'd')");
  std::ignore = home.ggsci("START ER *");
  const std::string message = home.await_abend("rep");
  const std::string csn = dump("bb", {"/csn"}).at(1);
  CHECK_THAT(message, Contains(fmt::format("row (id = 3) of {}.t", schema)) && Contains(csn) &&
                          Contains("run START REPLICAT REP, SKIPTRANSACTION."));

  home.command("START REPLICAT REP, SKIPTRANSACTION");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1|a", "3|mine", "4|d"});
  CHECK(json("STATS rep",
             {"/groups/0/tables/0/total/discards", "/groups/0/tables/0/total/inserts"}) == "2|1");
  const std::string discards = read_text(home.path() / "dirrpt/REP.dsc");
  CHECK(occurrences(discards, fmt::format("Discarded insert on {}.t, CSN {}: SKIPTRANSACTION",
                                          schema, csn)) == 2);
  CHECK_THAT(discards,
             Contains("    id = '2'\n    note = 'two\\x0alines'\n") && Contains("note = NULL"));

  // With nothing waiting, it must not lie in wait for the next one.
  home.command("STOP rep\nSTART rep, SKIPTRANSACTION");
  wait_until("it has given up",
             [&] { return Contains("has skipped none").match(home.report("rep")); });
  source->execute("INSERT INTO t VALUES (5, 'e')");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t").size() == 4);
  CHECK(read_text(home.path() / "dirrpt/REP.dsc") == discards);
}

TEST_CASE_METHOD(OneEngine, "a full discard file is renamed, and only PURGE ever empties one") {
  pipeline.on_both("CREATE TABLE t (note TEXT)");
  pipeline.options().maps =
      fmt::format("DISCARDFILE ./dirrpt/lost.txt, PURGE, MEGABYTES 1\nMAP *.*, TARGET *.*;");
  pipeline.start();
  for (const std::size_t size : {1'100'000U, 10U}) {
    home.command("STOP rep");
    source->execute(fmt::format("INSERT INTO t VALUES ('{}')", std::string(size, 'x')));
    mark();
    home.command("SEND pmp LOGEND\nSTART rep SKIPTRANSACTION\nWAIT rep");
  }
  CHECK(file_size(home.path() / "dirrpt/lost.0.txt") > 1'100'000);
  CHECK_THAT(read_text(home.path() / "dirrpt/lost.txt"), Contains("'xxxxxxxxxx'"));
  home.command("STOP rep\nSTART rep");
  CHECK(file_size(home.path() / "dirrpt/lost.txt") == 0);
  CHECK(exists(home.path() / "dirrpt/lost.0.txt"));
}

}  // namespace
}  // namespace trailspan::test
