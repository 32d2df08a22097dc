#include "tests/contract/one_engine.h"
#include "tests/support/random_workload.h"

namespace trailspan::test {
namespace {

struct Mistakes : OneEngine {
  Mistakes() { pipeline.options().tables = fmt::format("GETUPDATEBEFORES\nTABLE {}.*;", schema); }

  // Commits it, and returns its CSN.
  std::string commit(const std::string& sql) {
    source->execute("BEGIN; " + sql + "; COMMIT");
    mark();
    return dump("aa", {"/csn"}).back();
  }

  void check_refusal(const std::string& range, const std::vector<std::string>& tables,
                     const std::string& complaint) {
    const auto rows = [&] {
      std::vector<Rows> all;
      all.reserve(tables.size());
      for (const std::string& table : tables) all.push_back(source->rows(table));
      return all;
    };
    const std::vector<Rows> before = rows();
    CHECK_THAT(home.failing_command("UNDO EXTRACT ext, APPLY, " + range),
               Contains("ERROR: nothing was changed: ") && Contains(complaint));
    CHECK(rows() == before);
  }
};

TEST_CASE_METHOD(Mistakes, "any workload, followed by its UNDO, leaves every table as it was") {
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0U, 2U));
  CAPTURE(engine, seed);
  const auto tables = [](Database& database) {
    return std::vector{database.rows("keyed"), database.rows("pairs"), database.rows("keyless")};
  };
  pipeline.on_both(RandomWorkload::kTables);
  pipeline.start();
  RandomWorkload workload{seed};
  workload.play(*source, 30);
  for (const char* group : {"EXTRACT ext", "REPLICAT rep"}) {
    CAPTURE(group);
    const std::string start = mark();
    const std::vector<Rows> before = tables(*source);
    workload.play(*source, 100);
    const std::vector<Rows> after = tables(*source);
    REQUIRE(after != before);
    home.command(fmt::format("UNDO {}, BEGIN {}, APPLY", group, start));
    pipeline.wait_until_caught_up();
    CHECK(tables(*target) == before);
    CHECK(tables(*source) == (group[0] == 'E' ? before : after));
  }
}

TEST_CASE_METHOD(
    Mistakes,
    "UNDO shows first, spares later work on other columns, and refuses to overwrite any") {
  CAPTURE(engine);
  pipeline.on_both(
      "CREATE TABLE items (id INTEGER PRIMARY KEY, name TEXT, price INTEGER); CREATE TABLE log "
      "(line TEXT)");
  pipeline.start();
  commit("INSERT INTO items VALUES (1, 'pen', 10), (2, 'ink', NULL)");
  const std::string bad = commit("UPDATE items SET price = 0; INSERT INTO log VALUES ('sale')");
  commit("UPDATE items SET name = 'quill' WHERE id = 1");
  const std::string later = commit("UPDATE items SET price = 7 WHERE id = 2");

  CHECK_THAT(home.command("UNDO EXTRACT ext, CSN " + bad),
             Contains(fmt::format("{}.items: 0 inserts, 2 updates, 0 deletes", schema)) &&
                 Contains(fmt::format("update {}.items (id = 1): price = 10", schema)) &&
                 Contains(fmt::format("delete from {}.log (line = sale)", schema)) &&
                 Contains("Nothing was changed."));
  check_refusal("CSN " + bad, {"items", "log"},
                fmt::format("row (id = 2) of {}.items, from the transaction with CSN {}: later "
                            "work has changed or deleted it, so it no longer has price = 0",
                            schema, bad));

  home.command(fmt::format("UNDO ext, CSN {}, APPLY\nUNDO ext, CSN {}, TABLE {}.items, APPLY",
                           later, bad, schema));
  CHECK(source->rows("items") == Rows{"1|quill|10", "2|ink|<null>"});
  CHECK(source->rows("log") == Rows{"sale"});
  CHECK(pipeline.difference({"items", "log"}) == kEqual);
  check_refusal("CSN " + bad, {"items", "log"}, "later work has changed");
}

TEST_CASE_METHOD(Mistakes,
                 "UNDO never deletes a changed row, orphans one, or brings one back twice") {
  CAPTURE(engine);
  pipeline.on_both(
      "CREATE TABLE parents (id INTEGER PRIMARY KEY, name TEXT); CREATE TABLE log (line TEXT);"
      "CREATE TABLE children (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES parents)");
  pipeline.start();
  const std::vector<std::string> tables{"parents", "children", "log"};
  const std::string first = commit("INSERT INTO parents VALUES (1, 'a')");
  const std::string second =
      commit("INSERT INTO parents VALUES (2, 'b'); INSERT INTO log VALUES ('x')");
  commit("UPDATE parents SET name = 'A' WHERE id = 1; INSERT INTO children VALUES (1, 2)");
  check_refusal("CSN " + first, tables, "so it no longer has name = a.");
  check_refusal("CSN " + second, tables, "1 row would be left with no parent");

  const std::string emptied = commit("DELETE FROM log");
  home.command("UNDO ext, APPLY, CSN " + emptied);
  CHECK(source->rows("log") == Rows{"x"});
  check_refusal("CSN " + emptied, tables, "could come back twice");
  check_refusal("BEGIN 2001-01-01, END 2001-01-02", tables, "there is nothing to undo");
  CHECK_THAT(home.failing_command("UNDO pmp, CSN " + first),
             Contains("needs one group that has a database"));
  CHECK_THAT(home.failing_command("UNDO ext, APPLY"), Contains("needs one range"));
}

TEST_CASE_METHOD(Mistakes,
                 "UNDO of a replicat follows its MAPs, and takes back only what it has applied") {
  CAPTURE(engine);
  source->execute("CREATE TABLE t (id INTEGER PRIMARY KEY); CREATE TABLE other (id INTEGER)");
  target->execute("CREATE TABLE copy (id INTEGER PRIMARY KEY)");
  pipeline.options().maps = fmt::format("MAP {0}.t, TARGET {0}.copy;", schema);
  pipeline.start();
  insert({1});
  const std::string start = mark();
  insert({2});
  source->execute("INSERT INTO other VALUES (1)");
  home.command("WAIT rep\nSTOP rep");
  insert({3});
  mark();
  CHECK_THAT(home.command(fmt::format("UNDO REPLICAT rep, BEGIN {}, APPLY", start)),
             Contains("WARNING: REPLICAT REP has got only to") && Contains("Undone: 1 change."));
  home.command("START rep\nWAIT rep");
  CHECK(target->rows("copy") == Rows{"1", "3"});
  CHECK(source->rows("t").size() == 3);
}

TEST_CASE_METHOD(OneEngine, "replicate says whether UNDO will work, and --undo sees to that") {
  CAPTURE(engine);
  source->execute(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES (1, 1), (2, 2)");
  std::filesystem::remove(home.path() / "dirprm/mgr.prm");
  const auto replicate = [&](std::vector<std::string> options) {
    options.insert(options.begin(), {"replicate", source->url(), target->url()});
    return home.trailspan(options).output;
  };
  CHECK_THAT(replicate({}),
             Contains(engine != "postgres" ? "UNDO will work only until"
                                           : "UNDO will not work for updates and deletes"));
  if (engine == "postgres") {
    const std::string start = mark();
    source->execute("DELETE FROM t WHERE id = 2");
    CHECK_THAT(home.failing_command("UNDO ext, BEGIN " + start),
               Contains("did not log the old value of column n"));
    source->execute("INSERT INTO t VALUES (2, 2)");
  }
  CHECK_THAT(replicate({"--undo"}), Contains("UNDO will work for the last 3 days."));
  const std::string start = mark();
  source->execute("DELETE FROM t WHERE id = 2");
  home.command(fmt::format("UNDO EXTRACT ext, BEGIN {}, APPLY\nWAIT rep", start));
  CHECK(target->rows("t") == Rows{"1|1", "2|2"});
  if (engine != "sqlite") {
    source->execute("TRUNCATE t");
    CHECK_THAT(home.failing_command("UNDO ext, APPLY, BEGIN " + start),
               Contains("cannot reverse a truncate"));
  }
}

}  // namespace
}  // namespace trailspan::test
