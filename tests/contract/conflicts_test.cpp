// Conflict rules, and two sites that replicate into each other, for any two engines.
#include <future>
#include <random>

#include "tests/contract/engine_pair.h"

namespace trailspan::test {
namespace {

constexpr const char* kTable =
    "CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(20), n BIGINT, ts TIMESTAMP)";

std::string at(int second) {
  return fmt::format("'2030-01-01 00:{:02}:{:02}'", second / 60, second % 60);
}

struct Conflicting : EnginePair {
  // Both sides begin with rows 1 to 3.
  void start(const std::string& rules, const std::string& before = "") {
    pipeline.on_both(fmt::format(
        "{0}; INSERT INTO t VALUES (1, 'a', 10, {1}), (2, 'a', 10, {1}), (3, 'a', 10, {1})", kTable,
        at(5)));
    pipeline.options().tables =
        fmt::format("TABLE {}.t, GETBEFORECOLS (ON UPDATE ALL, ON DELETE ALL);", source->schema());
    pipeline.options().maps = before + map("t", "t", ", " + rules);
    pipeline.start();
  }

  Rows outcome(const std::string& here, const std::string& there) {
    target->execute(here);
    source->execute(there);
    pipeline.wait_until_caught_up();
    return target->query("SELECT id, v, n FROM t ORDER BY id");
  }

  [[nodiscard]] std::string log() const { return read_text(home.path() / "dirrpt/REP.dsc"); }
};

TEST_CASE_METHOD(Conflicting,
                 "each type of conflict is resolved as its rule says, counted and logged") {
  CAPTURE(source_engine, target_engine);
  const bool wins = GENERATE(true, false);
  start(
      fmt::format("RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, {0})), RESOLVECONFLICT "
                  "(UPDATEROWEXISTS, (DEFAULT, {0})),"
                  "RESOLVECONFLICT (UPDATEROWMISSING, (DEFAULT, {0})), RESOLVECONFLICT "
                  "(DELETEROWEXISTS, (DEFAULT, {0})),"
                  "RESOLVECONFLICT (DELETEROWMISSING, (DEFAULT, DISCARD))",
                  wins ? "OVERWRITE" : "IGNORE"));
  REQUIRE(outcome("SELECT 1", "INSERT INTO t VALUES (5, 'a', 10, NULL)").size() == 4);
  CHECK(outcome("INSERT INTO t VALUES (4, 'here', 1, NULL); UPDATE t SET v = 'here' WHERE id IN "
                "(1, 3); DELETE FROM t WHERE id IN (2, 5)",
                "INSERT INTO t VALUES (4, 'there', 2, NULL); UPDATE t SET n = 2 WHERE id < 3; "
                "DELETE FROM t WHERE id IN (3, 5)") ==
        (wins ? Rows{"1|a|2", "2|a|2", "4|there|2"} : Rows{"1|here|10", "3|here|10", "4|here|1"}));
  const std::string counts = home.command("STATS rep, TOTAL, REPORTCDR");
  CHECK_THAT(counts, Matches(R"([^]*Total CDR conflicts +5\.00[^]*)"));
  for (const char* type : {"INSERTROWEXISTS", "UPDATEROWEXISTS", "UPDATEROWMISSING",
                           "DELETEROWEXISTS", "DELETEROWMISSING"}) {
    CHECK_THAT(counts, Matches(fmt::format(R"([^]*CDR {} +1\.00[^]*)", type)));
    CHECK(occurrences(log(), type) == 1);
  }
  CHECK_THAT(log(), Contains("The target had id = '4', v = 'here', n = '1', ts = NULL.") &&
                        Contains("v = 'there'"));
}

TEST_CASE_METHOD(Conflicting, "groups of columns are resolved each on its own") {
  CAPTURE(source_engine, target_engine);
  const bool is_max = GENERATE(true, false);
  start(
      fmt::format("COMPARECOLS (ON UPDATE ALL), RESOLVECONFLICT (UPDATEROWEXISTS, (sum, USEDELTA, "
                  "COLS (n)), (DEFAULT, {} (ts)))",
                  is_max ? "USEMAXEQ" : "USEMINEQ"));
  const Rows rows = outcome(fmt::format("UPDATE t SET v = 'here', n = 100, ts = {}", at(10)),
                            fmt::format("UPDATE t SET v = 'there', n = 7, ts = CASE id WHEN 1 THEN "
                                        "{} WHEN 2 THEN {} WHEN 3 THEN {} ELSE ts END",
                                        at(9), at(10), at(11)));
  CHECK(rows == (is_max ? Rows{"1|here|97", "2|there|97", "3|there|97"}
                        : Rows{"1|there|97", "2|there|97", "3|here|97"}));
}

TEST_CASE_METHOD(Conflicting,
                 "only the chosen columns are compared, and a conflict with no rule is an error") {
  CAPTURE(source_engine, target_engine);
  start("COMPARECOLS (ON UPDATE KEYANDMOD, ON DELETE KEYINCLUDING (n))");
  CHECK(outcome("UPDATE t SET v = 'here'",
                "DELETE FROM t WHERE id = 3; UPDATE t SET n = 2 WHERE id = 2") ==
        Rows{"1|here|10", "2|a|2"});
  source->execute("UPDATE t SET v = 'there' WHERE id = 1");
  CHECK_THAT(home.await_abend("rep"),
             Contains("cannot update row (id = 1)") && Contains("UPDATEROWEXISTS"));
}

struct TwoSites : EnginePair {
  void start(const std::string& rules) {
    pipeline.on_both(kTable);
    for (const auto& [way, from, to] :
         {std::tuple{&pipeline, source, target}, {&back, target, source}}) {
      way->options().tables = fmt::format("LOGALLSUPCOLS\nTABLE {}.*;", from->schema());
      way->options().maps =
          fmt::format("MAP {}.t, TARGET {}.t, {};", from->schema(), to->schema(), rules);
      way->add();
    }
    pipeline.start();
    back.start();
  }

  void settle() {
    for (Pipeline* each : {&pipeline, &back, &pipeline}) each->wait_until_caught_up();
  }

  // Both sites write at once, while first one link and then the other is down.
  void write_on_both(const std::function<std::string(std::mt19937&)>& statement) {
    for (unsigned round = 0; round < 4; ++round) {
      const Home& cut = (round % 2 == 0 ? pipeline : back).source_home();
      if (round < 2) cut.command("STOP pmp");
      const auto write = [&](Database& site, unsigned seed) {
        std::mt19937 random{Catch::rngSeed() * 8 + round * 2 + seed};
        for (int left = 60; left > 0; --left) site.execute(statement(random));
      };
      auto other = std::async(std::launch::async, write, std::ref(*target), 1);
      write(*source, 0);
      cut.kill("rep");
      other.get();
      std::ignore = cut.ggsci("START ER *");
    }
    settle();
  }

  Pipeline back{*target, *source};
};

TEST_CASE_METHOD(
    TwoSites,
    "two sites that write the same keys end equal, also on ties, and nothing circulates") {
  CAPTURE(source_engine, target_engine, Catch::rngSeed());
  start(
      "COMPARECOLS (ON UPDATE ALL, ON DELETE ALL), RESOLVECONFLICT (UPDATEROWEXISTS, (DEFAULT, "
      "USEMAX (ts))),"
      "RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, USEMAX (ts)))");
  // The clocks are coarse and wrong, but a row's time never goes back.
  write_on_both([](std::mt19937& random) {
    const std::array values{random() % 12, random() % 1000, random() % 3};
    return fmt::format(
        "INSERT INTO t VALUES ({0}, 'v{1}', {1}, {2}) ON CONFLICT (id) DO UPDATE SET v = "
        "excluded.v, "
        "ts = CASE WHEN t.ts > excluded.ts THEN t.ts ELSE excluded.ts END",
        values[0], values[1], at(static_cast<int>(values[2])));
  });
  CHECK(difference(*source, *target, {"t"}) == kEqual);
  CHECK_THAT(read_text(home.path() / "dirrpt/REP.dsc"), Contains("Conflicting"));

  const auto captured = [&] {
    return output_of({program("logdump"), "--home", home.path(), "-c", "open dirdat/aa n all"});
  };
  const std::size_t updates = occurrences(captured(), "Update");
  target->execute("UPDATE t SET n = -1");
  settle();
  CHECK(occurrences(captured(), "Update") == updates);
}

TEST_CASE_METHOD(TwoSites, "counters add up exactly") {
  CAPTURE(source_engine, target_engine);
  start("RESOLVECONFLICT (UPDATEROWEXISTS, (DEFAULT, USEDELTA, COLS (n)))");
  source->execute("INSERT INTO t (id, n) VALUES (1, 0)");
  settle();
  write_on_both([](std::mt19937& /*random*/) { return "UPDATE t SET n = n + 10"; });
  CHECK(source->value("SELECT n FROM t") == "4800");
  CHECK(target->value("SELECT n FROM t") == "4800");
}

}  // namespace
}  // namespace trailspan::test
