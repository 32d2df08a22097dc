// Copying tables while they are being written, between every pair of engines.
#include "common/base/bytes.h"
#include "tests/contract/engine_pair.h"
#include "tests/support/bank.h"

namespace trailspan::test {
namespace {

std::uintmax_t size_of(const Path& file) { return exists(file) ? file_size(file) : 0; }

TEST_CASE_METHOD(EnginePair, "one command copies a live database and keeps the copy equal") {
  create_bank(*source);
  fill_bank(*source, 20'000);
  BankClerk clerk{*source, 20'000};

  const Outcome first = home.trailspan({"replicate", source->url(), target->url()});
  REQUIRE_THAT(first.output, Contains("Created 3 tables") && Contains("The target is live"));
  CHECK(first.status == 0);
  CHECK(home.trailspan({"verify", source->url(), target->url()}).status == 0);

  const Outcome again = home.trailspan({"replicate", source->url(), target->url()});
  CHECK_THAT(again.output, Contains("The target is live") && !Contains("Loaded"));
  clerk.finish();
  CHECK(pipeline.difference(kBankTables) == kEqual);

  // Keys, defaults and foreign keys have come along.
  CHECK_THROWS(target->execute("INSERT INTO accounts (id) VALUES (1)"));
  CHECK_THROWS(target->execute("INSERT INTO branches VALUES (3, 'north', 0)"));
  CHECK_THROWS(target->execute("INSERT INTO branches VALUES (3, NULL, 0)"));
  CHECK_THROWS(target->execute("INSERT INTO accounts (id, branch) VALUES (0, 9)"));
  target->execute("INSERT INTO accounts (id) VALUES (0)");
  CHECK(target->query("SELECT * FROM accounts WHERE id = 0") == Rows{"0|<null>|0|none"});

  CHECK(home.trailspan({"remove"}).status == 0);
  CHECK(home.process_id("MGR") == 0);
  CHECK(home.trail_files("aa").empty());
  CHECK(exists(home.path() / "dirprm/ext.prm.removed"));
}

TEST_CASE_METHOD(EnginePairInTwoHomes,
                 "a load between two homes ends equal, whichever process is killed") {
  constexpr int kAccounts = 150'000;
  create_bank(*source);
  fill_bank(*source, kAccounts);
  pipeline.add();
  pipeline.source_home().command("START ER *");
  BankClerk clerk{*source, kAccounts};

  // The first load also creates the tables. Each victim is killed while the rows pass through it.
  for (const std::string victim : {"ext", "pmp", "MGR", "rep"}) {
    CAPTURE(victim);
    const Path trail = victim == "ext" ? pipeline.source_home().path() / "dirdat/aa000000000"
                                       : home.path() / "dirdat/bb000000000";
    const std::uintmax_t before = size_of(trail);
    Subprocess load{home.ggsci_launch("LOAD REPLICAT rep")};
    wait_until("rows are on their way",
               [&] { return size_of(trail) > before + (victim == "rep" ? 8 : 1) * kMegabyte; });
    (victim == "MGR" ? home : pipeline.home_of(victim)).kill(victim);
    if (victim == "MGR") {
      home.command("START MANAGER");
    } else {
      CHECK_THAT(
          load.finish().output,
          Contains(fmt::format("Loaded {}.accounts", source->schema())) && !Contains("ERROR"));
    }
    CHECK_THAT(home.command("WAIT REPLICAT rep\nVERIFY REPLICAT rep"),
               Contains("accounts is equal"));
  }
  clerk.finish();
  CHECK(pipeline.difference(kBankTables) == kEqual);
  CHECK_THROWS(target->execute("INSERT INTO accounts (id) VALUES (1)"));
}

TEST_CASE_METHOD(EnginePair, "a table that holds rows is overwritten only on request") {
  pipeline.on_both("CREATE TABLE kept (id INTEGER PRIMARY KEY); CREATE TABLE blank (id INTEGER)");
  source->execute("INSERT INTO kept VALUES (1); INSERT INTO blank VALUES (2)");
  target->execute("INSERT INTO kept VALUES (99)");

  const Outcome refused = home.trailspan({"replicate", source->url(), target->url()});
  CHECK(refused.status == 1);
  CHECK_THAT(refused.output, Contains("kept already holds rows") && Contains("--replace") &&
                                 Contains("Nothing was changed"));

  pipeline.start();
  CHECK_THAT(home.failing_command("LOAD REPLICAT rep"),
             Contains("kept already holds rows") && Contains("blank: 1 row,"));
  source->execute("INSERT INTO kept VALUES (3)");
  pipeline.wait_until_caught_up();
  CHECK(target->rows("kept") == Rows{"3", "99"});
  CHECK(target->rows("blank") == Rows{"2"});

  CHECK_THAT(home.failing_command("LOAD REPLICAT rep, TABLE nowhere.t"),
             Contains("no table that the extract sends"));
  home.command(fmt::format("LOAD REPLICAT rep, TABLE {}.KEPT", source->schema()));
  CHECK(target->rows("kept") == Rows{"1", "3"});
}

TEST_CASE_METHOD(EnginePair, "LOAD gets a replicat past the missing row that stopped it") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); CREATE TABLE other (id INTEGER)");
  source->execute("INSERT INTO t VALUES (1, 0), (2, 0)");
  pipeline.start();
  source->execute("INSERT INTO t VALUES (3, 0)");
  source->execute("BEGIN; INSERT INTO other VALUES (1); UPDATE t SET n = 1 WHERE id = 2; COMMIT");
  CHECK_THAT(home.await_abend("rep"), Contains("the target has no such row"));

  // The rows that it holds are all the replicat's own, so the table need not be named.
  CHECK_THAT(home.command("LOAD REPLICAT rep"), Contains(".t: 3 rows"));
  CHECK(pipeline.difference({"t", "other"}) == kEqual);
}

TEST_CASE_METHOD(EnginePair, "a table whose load fails holds up no other, and is not forgotten") {
  source->execute(
      "CREATE TABLE bad (id INTEGER PRIMARY KEY, n INTEGER); CREATE TABLE good (id INTEGER)");
  target->execute(
      "CREATE TABLE bad (id INTEGER PRIMARY KEY, n INTEGER CHECK (n < 5)); CREATE TABLE good (id "
      "INTEGER)");
  source->execute("INSERT INTO bad VALUES (1, 1), (2, 7); INSERT INTO good VALUES (1)");
  pipeline.start();
  CHECK_THAT(home.failing_command("LOAD REPLICAT rep"),
             Contains("bad is not being replicated") && Contains("cannot insert row (id = 2)") &&
                 Contains("good: 1 row,"));

  source->execute("INSERT INTO good VALUES (2); UPDATE bad SET n = 2 WHERE id = 2");
  home.command("STOP rep\nSTART rep");
  CHECK_THAT(home.failing_command("WAIT REPLICAT rep"), Contains("bad is not being replicated"));
  CHECK_THAT(home.command("INFO rep"), Contains("bad is not being replicated"));
  CHECK(target->rows("good") == Rows{"1", "2"});

  CHECK_THAT(home.command("LOAD REPLICAT rep, NEW"), Contains("bad: 2 rows") && !Contains("good"));
  CHECK(pipeline.difference({"bad", "good"}) == kEqual);
}

TEST_CASE_METHOD(EnginePair, "a load follows the MAPs, also where several tables share a target") {
  source->execute(
      "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY); INSERT "
      "INTO a VALUES (1); INSERT INTO b VALUES (2)");
  target->execute("CREATE TABLE united (id INTEGER PRIMARY KEY, own INTEGER DEFAULT 7)");
  pipeline.options().maps = map("a", "united") + map("b", "united") + map("a", "NEW_*");
  pipeline.add();
  home.command("START EXTRACT *\nLOAD REPLICAT rep");
  home.command(fmt::format("LOAD REPLICAT rep, TABLE {}.a", source->schema()));
  CHECK(target->rows("united") == Rows{"1|7", "2|7"});
  CHECK(target->rows("new_a") == Rows{"1"});
}

TEST_CASE_METHOD(
    EnginePair, "HANDLECOLLISIONS brings a copy that is ahead into line, and counts what it does") {
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); CREATE TABLE strict (id INTEGER PRIMARY "
      "KEY)");
  source->execute("INSERT INTO t VALUES (1, 0), (2, 0), (3, 0), (4, 0), (5, 0)");
  target->execute(
      "INSERT INTO t VALUES (4, 0), (5, 0), (6, 9), (40, 9); INSERT INTO strict VALUES (1)");
  pipeline.options().maps =
      "HANDLECOLLISIONS\n" + map("t", "t") + map("strict", "strict", ", NOHANDLECOLLISIONS");
  pipeline.start();

  for (const char* change :
       {"UPDATE t SET n = 1 WHERE id = 1", "DELETE FROM t WHERE id IN (1, 2)",
        "UPDATE t SET id = 30 WHERE id = 3", "UPDATE t SET id = 40 WHERE id = 4",
        "UPDATE t SET n = 5 WHERE id = 5", "INSERT INTO t VALUES (6, 6)"}) {
    source->execute(change);
  }
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"30|0", "40|0", "5|5", "6|6"});
  CHECK_THAT(home.command("STATS rep"), Matches(R"([\s\S]*Total collisions +6\.00[\s\S]*)"));

  source->execute("INSERT INTO strict VALUES (1)");
  CHECK_THAT(home.await_abend("rep"), Contains("cannot insert row (id = 1)"));
}

TEST_CASE_METHOD(EnginePairInTwoHomes,
                 "an initial-load extract sends its rows to a file, or straight to a replicat") {
  create_bank(*source);
  create_bank(*target);
  fill_bank(*source, 20'000);
  Home& sender = pipeline.source_home();
  const std::string from = fmt::format("SOURCEDB {}\nRMTHOST 127.0.0.1, MGRPORT {}\nTABLE {}.*;\n",
                                       source->url(), home.port(), source->schema());
  const std::string to = fmt::format("TARGETDB {}\n{}", target->url(), map("*", "*"));
  sender.command("START MANAGER");
  home.command("START MANAGER");
  sender.pair_with(home, home.port());

  sender.write_parameters("eload", "EXTRACT eload\nRMTTASK REPLICAT, GROUP rload\n" + from);
  home.write_parameters("rload", "REPLICAT rload\nBULKLOAD\n" + to);
  CHECK_THAT(sender.ggsci("ADD EXTRACT eload, SOURCEISTABLE\nSTART EXTRACT eload").output,
             Contains("ADD REPLICAT name, SPECIALRUN"));
  home.command("ADD REPLICAT rload, SPECIALRUN");
  sender.command("START EXTRACT eload");
  wait_until("the load has ended",
             [&] { return home.report("rload").find("stopped normally") != std::string::npos; });
  CHECK(difference(*source, *target, kBankTables) == kEqual);
  CHECK_THAT(home.report("rload"), Contains("accounts: 20,000 rows"));
  CHECK_THAT(home.command("INFO ALL"), !Contains("RLOAD"));
  CHECK_THAT(home.command("INFO *, TASKS"), Contains("RLOAD") && Contains("STOPPED"));
  CHECK(home.trail_files("task").empty());

  sender.write_parameters("tofile",
                          "SOURCEISTABLE\nRMTFILE ./dirdat/init, PURGE, MEGABYTES 1\n" + from);
  home.write_parameters("fromfile", "SPECIALRUN\nEND RUNTIME\nEXTFILE ./dirdat/init\n" + to);
  const auto from_shell = [](const Home& in, const char* name, const std::string& file) {
    return run({{program(name), "--home", in.path(), "paramfile", "dirprm/" + file + ".prm"}});
  };
  CHECK(from_shell(sender, "extract", "tofile").status == 0);
  const Outcome refused = from_shell(home, "replicat", "fromfile");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.output, Contains("accounts already holds rows"));

  source->execute("DELETE FROM accounts WHERE id > 15000");
  target->execute("DELETE FROM payments; DELETE FROM accounts; DELETE FROM branches");
  CHECK(from_shell(sender, "extract", "tofile").status == 0);
  CHECK(from_shell(home, "replicat", "fromfile").status == 0);
  CHECK(difference(*source, *target, kBankTables) == kEqual);
}

TEST_CASE_METHOD(EnginePair,
                 "a load that fails before it has emptied a table leaves its rows protected") {
  source->execute(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, extra TEXT); INSERT INTO t VALUES (1, 'a')");
  target->execute("CREATE TABLE t (id INTEGER PRIMARY KEY); INSERT INTO t VALUES (7)");
  pipeline.start();
  CHECK_THAT(home.failing_command("LOAD REPLICAT rep, REPLACE"), Contains("extra"));
  target->execute("ALTER TABLE t ADD COLUMN extra TEXT");
  CHECK_THAT(home.failing_command("LOAD REPLICAT rep"), Contains("already holds rows"));
  CHECK(target->rows("t") == Rows{"7|<null>"});
}

TEST_CASE_METHOD(EnginePair,
                 "reloading a shared target never empties a third table that was not named") {
  source->execute(
      "CREATE TABLE a (id INTEGER PRIMARY KEY); CREATE TABLE b (id INTEGER PRIMARY KEY); INSERT "
      "INTO a VALUES (1); INSERT INTO b VALUES (2)");
  target->execute(
      "CREATE TABLE joint (id INTEGER PRIMARY KEY); CREATE TABLE own (id INTEGER PRIMARY KEY); "
      "INSERT INTO own VALUES (7)");
  pipeline.options().maps = map("a", "joint") + map("b", "joint") + map("b", "own");
  pipeline.start();
  const std::string load = fmt::format("LOAD REPLICAT rep, TABLE {}.a", source->schema());
  CHECK_THAT(home.failing_command(load), Contains("own already holds rows"));
  CHECK(target->rows("own") == Rows{"7"});
  home.command(load + ", REPLACE");
  CHECK(target->rows("joint") == Rows{"1", "2"});
  CHECK(target->rows("own") == Rows{"2"});
}

}  // namespace
}  // namespace trailspan::test
