// A replicat that is behind writes through two sessions, and the result is that of one.
#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/random_workload.h"

namespace trailspan::test {
namespace {

std::vector<std::string> engines_with_many_writers() {
  std::vector<std::string> names = engine_names();
  std::erase(names, "sqlite");
  return names;
}

struct Behind {
  Behind() {
    pipeline.options().maps =
        fmt::format("GROUPTRANSOPS 10\nMAP public.*, TARGET {}.*;", target->schema());
  }

  void fall_behind(const std::function<void()>& write) {
    pipeline.start();
    pipeline.wait_until_caught_up();
    home.command("STOP rep");
    write();
    for (const char* group : {"ext", "pmp"}) {
      wait_until("the trail has it all", [&] {
        return home.command(fmt::format("SEND {}, LOGEND", group)).ends_with("YES\n");
      });
    }
  }
  // Each statement is a transaction. In it, i counts from 1.
  void repeat(int count, const std::string& statement) const {
    source->execute(fmt::format("DO $$ BEGIN FOR i IN 1..{} LOOP {}; COMMIT; END LOOP; END $$",
                                count, statement));
  }

  std::string engine = GENERATE(from_range(engines_with_many_writers()));
  std::shared_ptr<Database> source = create_database("postgres", Side::source);
  std::shared_ptr<Database> target = create_database(engine, Side::target);
  Pipeline pipeline{*source, *target};
  Home& home = pipeline.source_home();
};

TEST_CASE_METHOD(Behind, "two sessions share a backlog, and commit in order") {
  CAPTURE(engine);
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)");
  fall_behind([&] { repeat(2000, "INSERT INTO t VALUES (i, 0)"); });
  // It stands in the way of each session in turn.
  const auto obstacle = target->connect();
  const int id = GENERATE(1005, 1015);
  obstacle->execute(fmt::format("BEGIN; INSERT INTO t VALUES ({}, 1)", id));
  home.command("START rep");
  wait_until("it has got there", [&] { return std::ssize(target->rows("t")) == id - 5; });
  wait_until("both sessions have given way", [&] {
    return target->value(
               engine == "postgres"
                   ? "SELECT count(*) FROM pg_locks WHERE waitstart < now() - interval '1.5s'"
                   : "SELECT count(*) FROM information_schema.processlist WHERE db = database() "
                     "AND time > 1 AND info LIKE '%INSERT%'") == "1";
  });
  CHECK(std::ssize(target->rows("t")) == id - 5);
  obstacle->execute("ROLLBACK");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK_THAT(home.command("STATS rep, TOTAL"), Matches(R"([^]*Total inserts +2000\.00[^]*)"));
}

TEST_CASE_METHOD(Behind, "a row that fails in either session stops replicat right before it") {
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER)");
  fall_behind([&] { repeat(200, "INSERT INTO t VALUES (i, 0)"); });
  const int id = GENERATE(105, 115);
  target->execute(fmt::format("INSERT INTO t VALUES ({}, 1)", id));
  std::ignore = home.ggsci("START rep");
  CHECK_THAT(home.await_abend("rep"), Contains(fmt::format("(id = {})", id)));
  CHECK(std::ssize(target->rows("t")) == id);
}

TEST_CASE_METHOD(Behind, "rows that a column of the target numbers keep their order") {
  source->execute("CREATE TABLE t (n INTEGER)");
  target->execute("CREATE TABLE t (n INTEGER, id SERIAL PRIMARY KEY)");
  fall_behind([&] { repeat(1000, "INSERT INTO t VALUES (i)"); });
  home.command("START rep\nWAIT rep");
  CHECK(target->query("SELECT n FROM t ORDER BY id") ==
        source->query("SELECT n FROM t ORDER BY n"));
}

TEST_CASE_METHOD(Behind, "groups that keep meeting each other's rows end equal, across kills") {
  CAPTURE(engine, Catch::rngSeed());
  pipeline.on_both(RandomWorkload::kTables);
  fall_behind([&] { RandomWorkload{Catch::rngSeed()}.play(*source, 1000); });
  for (int count = 0; count < 3; ++count) {
    home.command("START rep");
    home.kill("rep");
  }
  home.command("START rep");
  CHECK(pipeline.difference({"keyed", "pairs", "keyless"}) == kEqual);
}

TEST_CASE("a second session is opened only while replicat is behind") {
  PostgresPair databases;
  Pipeline pipeline{databases.source,
                    databases.target,
                    {.maps = "GROUPTRANSOPS 10\nMAP public.*, TARGET public.*;"}};
  databases.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
  databases.target.execute(
      "CREATE TABLE t (id int PRIMARY KEY, writer int DEFAULT pg_backend_pid())");
  pipeline.add();
  databases.source.execute(
      "DO $$ BEGIN FOR i IN 1..2000 LOOP INSERT INTO t VALUES (i); COMMIT; END LOOP; END $$");
  pipeline.start();
  pipeline.wait_until_caught_up();
  CHECK(databases.target.value("SELECT count(DISTINCT writer) FROM t") == "2");
  wait_until("it has been closed", [&] {
    return databases.target.value(
               "SELECT count(*) FROM pg_stat_activity WHERE pid IN (SELECT writer FROM t)") == "1";
  });
}

}  // namespace
}  // namespace trailspan::test
