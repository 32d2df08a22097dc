// What is particular to PostgreSQL when two sites replicate into each other.
#include "tests/support/scenario.h"
#include "tests/support/schemas.h"

namespace trailspan::test {
namespace {

TEST_CASE_METHOD(Scenario, "no row, truncate, DDL, load or repair comes back") {
  const PipelineOptions options{.tables = "DDL\nTABLE public.*;",
                                .maps = "DDL\nMAP public.*, TARGET public.*;"};
  pipeline.options() = options;
  Pipeline back{target, source, options};
  pipeline.add();
  back.start();
  pipeline.start();
  source.execute(
      "CREATE TABLE t (n int); INSERT INTO t VALUES (1); TRUNCATE t; INSERT INTO t VALUES (2)");
  source.execute("ALTER TABLE t ADD luck float DEFAULT random()");
  pipeline.wait_until_caught_up();
  home.command("LOAD REPLICAT rep, TABLE public.t");
  back.wait_until_caught_up();
  CHECK_THAT(output_of({program("logdump"), "--home", back.source_home().path(), "-c",
                        "open dirdat/aa n all"}),
             !Contains("public.t"));

  target.execute("ALTER TABLE t ADD note text; INSERT INTO t VALUES (3)");
  back.wait_until_caught_up();
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK(source.rows("t").size() == 2);
  CHECK(full_schema(source) == full_schema(target));
}

TEST_CASE_METHOD(Scenario, "old values that conflict rules need are asked for at the start") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, n int)");
  pipeline.options().maps = "MAP public.t, TARGET public.t, COMPARECOLS (ON UPDATE ALL);";
  pipeline.add();
  CHECK_THAT(start_until_abend("rep"),
             Contains("does not log the old values of n") && Contains("GETBEFORECOLS"));
}

TEST_CASE_METHOD(Scenario, "a local write that is under way is waited for, and then counts") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)");
  pipeline.options().tables = "LOGALLSUPCOLS\nTABLE public.t;";
  pipeline.options().maps =
      "MAP public.t, TARGET public.t, RESOLVECONFLICT (UPDATEROWEXISTS, (DEFAULT, USEDELTA)), "
      "RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, USEMAX (n)));";
  pipeline.start();
  const auto local = target.connect();
  for (const auto& [here, there] :
       {std::pair{"UPDATE t SET n = n + 1", "UPDATE t SET n = n + 10"},
        {"INSERT INTO t VALUES (2, 5)", "INSERT INTO t VALUES (2, 6)"}}) {
    local->execute(fmt::format("BEGIN; {}", here));
    source.execute(there);
    wait_until("replicat waits", [&] {
      return !target
                  .query(
                      "SELECT FROM pg_stat_activity WHERE datname = current_database() AND "
                      "wait_event_type = 'Lock'")
                  .empty();
    });
    local->execute("COMMIT");
    pipeline.wait_until_caught_up();
  }
  CHECK(target.rows("t") == Rows{"1|11", "2|6"});
}

TEST_CASE_METHOD(Scenario, "a table that is written to at its target is not loaded again unasked") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  pipeline.options().tables = "DDL\nTABLE public.t;";
  pipeline.options().maps =
      "DDL\nMAP public.t, TARGET public.t, RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, IGNORE));";
  pipeline.start();
  target.execute("INSERT INTO t VALUES (2)");
  source.execute("ALTER TABLE t ADD luck float DEFAULT random()");
  CHECK_THAT(home.await_abend("rep"), Contains("would have to be loaded again"));
  CHECK(target.rows("t") == Rows{"1", "2"});
}

TEST_CASE_METHOD(Scenario, "a clash on another unique key stops the replicat") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, mail text UNIQUE)");
  pipeline.options().maps =
      "MAP public.t, TARGET public.t, RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, OVERWRITE));";
  pipeline.start();
  target.execute("INSERT INTO t VALUES (2, 'x@e')");
  source.execute("INSERT INTO t VALUES (1, 'x@e')");
  CHECK_THAT(home.await_abend("rep"), Contains("t_mail_key"));
}

}  // namespace
}  // namespace trailspan::test
