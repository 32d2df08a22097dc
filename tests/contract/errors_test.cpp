#include <fmt/core.h>

#include "tests/contract/engine_pair.h"
#include "tests/support/bank.h"
#include "tests/support/checks.h"
#include "tests/support/sample_trail.h"

namespace trailspan::test {
namespace {

// The target takes no negative n, and has a row 9 of its own.
struct Strict : EnginePair {
  void start(const std::string& parameters, const std::string& options = "") {
    source->execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); CREATE TABLE limits (id INTEGER "
        "PRIMARY KEY)");
    target->execute(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER CHECK (n >= 0)); INSERT INTO t VALUES "
        "(9, 99);"
        "CREATE TABLE limits (id INTEGER PRIMARY KEY);"
        "CREATE TABLE errs (id INTEGER, n INTEGER, op TEXT, number INTEGER, csn TEXT)");
    pipeline.options().maps = parameters + "\n" + map("t", "t", options) + map("limits", "limits");
    pipeline.start();
  }

  // Each is a transaction.
  void commit(std::initializer_list<const char*> transactions) {
    for (const char* sql : transactions) source->execute(fmt::format("BEGIN; {}; COMMIT", sql));
  }

  Rows settled() {
    pipeline.wait_until_caught_up();
    return target->rows("t");
  }

  [[nodiscard]] std::string json(const std::string& command,
                                 const std::vector<std::string>& fields) const {
    return json_fields(
               output_of({program("ggsci"), "--home", home.path(), "--json", "-c", command}),
               fields)
        .at(0);
  }
  [[nodiscard]] std::string kept() const { return json("INFO DISCARDS rep", {"/count"}); }
  [[nodiscard]] std::string discard_file() const {
    return read_text(home.path() / "dirrpt/REP.dsc");
  }

  [[nodiscard]] std::string exceptions() const {
    return fmt::format(
        ", MAPEXCEPTION (TARGET {}.errs, INSERTALLRECORDS, COLMAP (USEDEFAULTS, op = "
        "@GETENV('LASTERR', 'OPTYPE'), "
        "number = @GETENV('LASTERR', 'DBERRNUM'), csn = @GETENV('TRANSACTION', 'CSN')))",
        target->schema());
  }
};

TEST_CASE_METHOD(Strict,
                 "each kind of error gets its own response, and any other stops the replicat") {
  CAPTURE(source_engine, target_engine);
  start("REPERROR (-1, DISCARD)\nREPERROR 1403 IGNORE");
  commit({"INSERT INTO t VALUES (1, 1), (2, 2)"});
  settled();
  target->execute("DELETE FROM t WHERE id = 2");
  commit({"INSERT INTO t VALUES (9, NULL), (3, 3)", "UPDATE t SET n = 7 WHERE id < 3",
          "DELETE FROM t WHERE id = 2"});
  CHECK(settled() == Rows{"1|7", "3|3", "9|99"});
  CHECK(json("STATS rep, TOTALSONLY *.t",
             {"/groups/0/tables/0/total/inserts", "/groups/0/tables/0/total/updates",
              "/groups/0/tables/0/total/deletes", "/groups/0/tables/0/total/discards"}) ==
        "3|1|0|3");
  CHECK(kept() == "1");
  CHECK_THAT(
      discard_file(),
      Matches(
          R"(.*Discarded insert on \w+\.t, CSN .*\n  After:\n    id = '9'\n    n = NULL\n.*Discarded update .*ignored: the target has no such row\n[^]*Discarded delete[^]*)"));

  commit({"INSERT INTO t VALUES (4, -1)"});
  CHECK_THAT(home.await_abend("rep"), Contains("cannot insert row (id = 4)"));
  const std::string file = read_text(home.path() / "dirprm/rep.prm");
  home.write_parameters("rep", "REPERROR (23514, DISCARD)\n" + file);
  home.command("START rep\nWAIT rep");
  CHECK(kept() == "2");
}

TEST_CASE_METHOD(Strict,
                 "discarded changes are reapplied in order, once, and never over later work") {
  CAPTURE(source_engine, target_engine);
  start("REPERROR (DEFAULT, DISCARD)");
  commit({"INSERT INTO t VALUES (9, 1), (1, 1)"});
  settled();
  CHECK(kept() == "1");
  home.command(fmt::format("VERIFY rep, REPAIR, TABLE {}.t", source->schema()));
  CHECK(kept() == "0");

  // Together, their net change would hide the bad values.
  const auto one_by_one = [&](std::initializer_list<const char*> transactions) {
    for (const char* sql : transactions) {
      commit({sql});
      settled();
    }
  };
  target->execute("INSERT INTO t VALUES (20, 0)");
  one_by_one({"INSERT INTO t VALUES (20, 1), (21, -1)", "UPDATE t SET n = 4 WHERE id = 21",
              "UPDATE t SET n = -7 WHERE id = 1", "UPDATE t SET n = 8 WHERE id = 1"});
  home.command("KILL rep\nSTART rep");
  CHECK(kept() == "3");
  CHECK_THAT(discard_file(), Contains("can no longer be reapplied, since a later change"));

  target->execute("DELETE FROM t WHERE id = 20");
  CHECK_THAT(home.failing_command("REAPPLY REPLICAT rep"),
             Contains("Reapplied 1 change.") && Contains("cannot insert row (id = 21)") &&
                 Contains("an earlier change of its row") && Contains("2 changes failed again"));
  home.command("STOP rep");
  target->execute(
      "CREATE TABLE loose (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO loose SELECT * FROM t; "
      "DROP TABLE t; ALTER TABLE loose RENAME TO t");
  CHECK_THAT(home.command("START rep\nREAPPLY rep"), Contains("Reapplied 2 changes."));
  CHECK_THAT(home.command("REAPPLY rep"), Contains("Reapplied 0 changes."));
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Strict, "TRANSDISCARD sets a whole transaction aside, and it comes back whole") {
  CAPTURE(source_engine, target_engine);
  start("REPERROR (DUPLICATE, TRANSDISCARD)");
  home.command("STOP rep");
  commit({"INSERT INTO t VALUES (1, 1)",
          "INSERT INTO limits VALUES (1); INSERT INTO t VALUES (2, 2), (9, 9)",
          "INSERT INTO t VALUES (3, 3)"});
  home.command("START rep");
  CHECK(settled() == Rows{"1|1", "3|3", "9|99"});
  CHECK_THAT(home.failing_command("REAPPLY rep"), Contains("3 changes failed again"));
  CHECK(target->rows("limits").empty());
  CHECK(kept() == "3");
  target->execute("DELETE FROM t WHERE id = 9");
  home.command("REAPPLY rep");
  CHECK(pipeline.difference({"t", "limits"}) == kEqual);
}

TEST_CASE_METHOD(Strict, "EXCEPTION and TRANSEXCEPTION send rows to a table, with their error") {
  CAPTURE(source_engine, target_engine);
  start(
      "REPERROR (DEFAULT, EXCEPTION)\nREPERROR (23514, TRANSEXCEPTION)\nREPERROR (DEFAULT2, "
      "DISCARD)",
      exceptions());
  target->execute("INSERT INTO limits VALUES (1)");
  commit({"INSERT INTO t VALUES (1, 1), (9, 9); INSERT INTO limits VALUES (1)",
          "INSERT INTO t VALUES (2, 2), (3, -3); INSERT INTO limits VALUES (2)"});
  CHECK(settled() == Rows{"1|1", "9|99"});
  CHECK(target->query("SELECT id, n, op, number FROM errs ORDER BY id") ==
        Rows{"2|2|INSERT|0", "3|-3|INSERT|0", "9|9|INSERT|1"});
  CHECK(target->value("SELECT count(DISTINCT csn) FROM errs") == "2");
  CHECK(kept() == "2");
  CHECK_THAT(home.command("DELETE DISCARDS rep"), Contains("Deleted 2 discarded changes."));
  CHECK(kept() == "0");
}

TEST_CASE_METHOD(
    Strict, "a retried transaction goes through once its cause is mended, or abends in the end") {
  const char* const response = GENERATE("RETRYOP", "TRANSABORT");
  CAPTURE(source_engine, target_engine, response);
  start(
      fmt::format("REPERROR (1, {0}, MAXRETRIES 10000, DELAYCSECS 2)\nREPERROR (DEFAULT, {0} "
                  "MAXRETRIES 2 DELAYCSECS 1)",
                  response));
  commit({"INSERT INTO t VALUES (1, 1), (9, 9)"});
  wait_until("it retries", [&] {
    return Contains("Retrying: cannot insert row (id = 9)").match(home.command("INFO rep"));
  });
  CHECK(target->rows("t") == Rows{"9|99"});
  target->execute("DELETE FROM t");
  CHECK(settled() == Rows{"1|1", "9|9"});
  CHECK_THAT(home.command("INFO rep"), !Contains("Retrying"));
  commit({"INSERT INTO t VALUES (2, -2)"});
  CHECK_THAT(home.await_abend("rep"), Contains("cannot insert row (id = 2)"));
}

TEST_CASE_METHOD(Strict, "an expression that fails stops with its row, or follows REPERROR") {
  CAPTURE(source_engine, target_engine);
  start("", ", COLMAP (id = id, n = 12 / n), FILTER (ON INSERT, id < 100, RAISEERROR 20001)");
  commit({"INSERT INTO t VALUES (1, 3)", "INSERT INTO t VALUES (2, 0), (3, 4), (100, 1)"});
  CHECK_THAT(home.await_abend("rep"), Contains("id = 2") && Contains("12 / n") &&
                                          Contains(source->schema() + ".t") &&
                                          Contains("SKIPTRANSACTION"));
  CHECK(target->rows("t") == Rows{"1|4", "9|99"});

  const std::string head = fmt::format(
      "REPLICAT rep\nTARGETDB {}\nREPERROR (DEFAULT, DISCARD)\nREPERROR (20001, IGNORE)\n",
      target->url());
  home.write_parameters(
      "rep",
      head + map("t", "t",
                 ", COLMAP (id = id, n = 12 / n), FILTER (ON INSERT, id < 100, RAISEERROR 20001)"));
  home.command("START rep");
  CHECK(settled() == Rows{"1|4", "3|3", "9|99"});
  home.write_parameters("rep",
                        head + map("t", "t", ", COLMAP (id = id, n = @IF(n = 0, 0, 12 / n))"));
  CHECK_THAT(home.command("STOP rep\nSTART rep\nREAPPLY rep"), Contains("Reapplied 1 change."));
  CHECK(target->rows("t") == Rows{"1|4", "2|0", "3|3", "9|99"});
}

TEST_CASE_METHOD(
    Strict, "INSERTMISSINGUPDATES makes the row, and HANDLECOLLISIONS tells of what it drops") {
  CAPTURE(source_engine, target_engine);
  start("INSERTMISSINGUPDATES\nHANDLECOLLISIONS");
  commit({"INSERT INTO t VALUES (1, 1), (2, 2)"});
  settled();
  target->execute("DELETE FROM t");
  commit({"UPDATE t SET n = NULL WHERE id = 1; DELETE FROM t WHERE id = 2"});
  CHECK(settled() == Rows{"1|<null>"});
  CHECK_THAT(discard_file(),
             Contains("Discarded delete") && Contains("id = '2'") && !Contains("Discarded update"));
}

TEST_CASE_METHOD(Strict, "through crashes, every row is either applied or kept, and only once") {
  CAPTURE(source_engine, target_engine);
  start("REPERROR (DEFAULT, DISCARD)");
  constexpr int kRounds = 6;
  for (int round = 1; round <= kRounds; ++round) {
    source->execute(fmt::format(
        "{} INSERT INTO t SELECT i + {}, CASE WHEN i % 500 = 0 THEN -1 ELSE i END FROM n",
        with_numbers(5000), round * 10'000));
    if (round % 2 == 0)
      wait_until("some of it is applied", [&] { return std::stoi(kept()) > (round - 2) * 10; });
    home.command("KILL rep\nSTART rep");
  }
  CHECK(settled().size() == 1 + kRounds * 4990);
  CHECK(kept() == std::to_string(kRounds * 10));
  CHECK(occurrences(discard_file(), "Discarded insert") >= std::size_t{kRounds} * 10);
}

TEST_CASE_METHOD(Strict, "a load's bad rows fail it by default, and otherwise follow REPERROR") {
  CAPTURE(source_engine, target_engine);
  const std::string options = ", COLMAP (id = id, n = 12 / n)";
  start("", options);
  home.command("STOP rep");
  commit({"INSERT INTO t VALUES (1, 3), (2, 0), (3, -4), (4, 6)"});
  const std::string load = fmt::format("LOAD rep, TABLE {}.t", source->schema());
  CHECK_THAT(home.failing_command(load), Contains("12 / n") && Contains("id = 2"));

  home.write_parameters("rep",
                        fmt::format("REPLICAT rep\nTARGETDB {}\nREPERROR (DEFAULT, DISCARD)\n{}",
                                    target->url(), map("t", "t", options)));
  home.command("STOP rep\n" + load);
  CHECK(settled() == Rows{"1|4", "4|2"});
  CHECK(kept() == "2");
  CHECK(json("STATS rep",
             {"/groups/0/tables/0/total/inserts", "/groups/0/tables/0/total/discards"}) == "0|2");
}

}  // namespace
}  // namespace trailspan::test
