// Preparing a source: the application's writes never fail, and no table's rows go missing unsaid.
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

std::string identity_of(Database& database, const std::string& table) {
  return database.value(
      fmt::format("SELECT relreplident FROM pg_class WHERE oid = '{}'::regclass", table));
}

TEST_CASE_METHOD(Scenario,
                 "updates go on working, and arrive, whatever DDL does to a table's key") {
  const auto [create, change] = GENERATE(table<std::string, std::string>({
      {"CREATE TABLE t (id int, n int)", ""},
      {"CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, n int)", ""},
      {"CREATE TABLE t (id int PRIMARY KEY, n int)", "ALTER TABLE t DROP CONSTRAINT t_pkey"},
      {"CREATE TABLE t (id int PRIMARY KEY, n int)", "ALTER TABLE t REPLICA IDENTITY NOTHING"},
      {"CREATE TABLE t (id int, n int)", "ALTER TABLE t REPLICA IDENTITY DEFAULT"},
      {"CREATE TABLE t (id int NOT NULL, n int); CREATE UNIQUE INDEX i ON t (id); "
       "ALTER TABLE t REPLICA IDENTITY USING INDEX i",
       "DROP INDEX CONCURRENTLY i"},
      {"CREATE DOMAIN d AS int; CREATE TABLE t (id int, n int, k d DEFAULT 1 PRIMARY KEY)",
       "DROP DOMAIN d CASCADE"},
      {"CREATE TABLE t (id int PRIMARY KEY, n int) PARTITION BY HASH (id); "
       "CREATE TABLE t0 PARTITION OF t FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
       "ALTER TABLE t DROP CONSTRAINT t_pkey"},
  }));
  const bool created_later = GENERATE(false, true);
  CAPTURE(create, change, created_later);
  source_server.admin().execute("DROP ROLE IF EXISTS app; CREATE ROLE app");
  source.execute(
      "GRANT CREATE ON SCHEMA public TO app; SET session_replication_role = replica; SET ROLE app");
  target.execute("CREATE TABLE t (id int, n int)");
  if (!created_later) source.execute(create);
  pipeline.start();
  if (created_later) source.execute(create);
  source.execute(change);
  source.execute(
      "INSERT INTO t VALUES (1, 1), (2, 2); UPDATE t SET n = 5; DELETE FROM t WHERE id = 1");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"2|5"});
}

TEST_CASE_METHOD(Scenario, "whole rows are logged only for tables without a key, or on request") {
  source.execute(
      "CREATE TABLE keyed (id int PRIMARY KEY); CREATE TABLE late (id int); "
      "CREATE TABLE asked (id int PRIMARY KEY)");
  pipeline.options().trandata = "ADD TRANDATA public.ASKED, ALLCOLS";
  pipeline.add();
  CHECK(identity_of(source, "keyed") == "d");
  CHECK(identity_of(source, "asked") == "f");
  CHECK(identity_of(source, "late") == "f");
  source.execute("ALTER TABLE late ADD PRIMARY KEY (id)");
  CHECK(identity_of(source, "late") == "d");
}

TEST_CASE_METHOD(Scenario,
                 "new tables and schemas that match a wildcard are captured from their first row") {
  pipeline.options().tables = "TABLE *.*;";
  pipeline.options().maps = "MAP *.*, TARGET *.*;";
  target.execute(
      "CREATE TABLE made (g int, r float8); CREATE SCHEMA s; CREATE TABLE s.t (id int PRIMARY "
      "KEY)");
  pipeline.start();
  source.execute(
      "CREATE TABLE made AS SELECT g, random() AS r FROM generate_series(1, 50) g; "
      "UPDATE made SET r = 0 WHERE g = 1; CREATE TEMPORARY TABLE scratch AS SELECT 1");
  source.execute(
      "CREATE SCHEMA s; CREATE TABLE s.t (id int PRIMARY KEY); INSERT INTO s.t VALUES (1)");
  CHECK(pipeline.difference({"made", "s.t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "rows are read with the columns that their table had at the time") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, a text, b int)");
  pipeline.add();
  target.execute("ALTER TABLE t ADD c date");
  source.execute(
      "INSERT INTO t VALUES (1, 'a', 1); ALTER TABLE t DROP a, ADD c date; "
      "INSERT INTO t VALUES (2, 2, '2030-01-02')");
  source.execute("DROP TABLE t");
  pipeline.start();
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"1|a|1|<null>", "2|<null>|2|2030-01-02"});
  CHECK_THAT(home.report("ext"), Contains("Table public.t was dropped"));
}

TEST_CASE_METHOD(Scenario,
                 "a table added later is waited for, and its earlier rows are not passed over") {
  pipeline.on_both("CREATE TABLE a (n int); CREATE TABLE b (id int PRIMARY KEY)");
  pipeline.options().tables = "TABLE public.a;";
  pipeline.start();
  home.command("STOP ext");
  home.write_parameters("ext", read_text(home.path() / "dirprm/ext.prm") + "TABLE public.b;");
  CHECK_THAT(home.failing_command("START ext"), Contains("Run ADD TRANDATA public.b"));

  const auto writer = source.connect();
  writer->execute("BEGIN; INSERT INTO b VALUES (1)");
  Subprocess adding{
      {.arguments = {program("ggsci"), "--home", home.path()},
       .input = fmt::format("DBLOGIN SOURCEDB {}\nADD TRANDATA public.b", source.url())}};
  wait_until("it waits for the writer",
             [&] { return !source.query("SELECT FROM pg_locks WHERE NOT granted").empty(); });
  writer->execute("INSERT INTO b VALUES (2); COMMIT");
  REQUIRE(adding.finish().status == 0);
  source.execute("INSERT INTO b VALUES (3)");

  CHECK_THAT(start_until_abend("rep"), Contains("rows of public.b changed without being logged") &&
                                           Contains("START REPLICAT REP, ACCEPTGAP"));
  target.execute("INSERT INTO b VALUES (1), (2)");
  home.command("START REPLICAT rep, ACCEPTGAP");
  CHECK(pipeline.difference({"b"}) == kEqual);
}

TEST_CASE_METHOD(Scenario,
                 "a table that somebody takes out of the publication is put back at once") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  pipeline.start();
  source.execute("ALTER PUBLICATION trailspan_tables DROP TABLE t");
  source.execute("UPDATE t SET id = 2");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

struct Partitioned : Scenario {
  Partitioned() {
    // The second partition has its columns in another order.
    pipeline.on_both(R"(
      CREATE TABLE t (id int, note text) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
      CREATE TABLE high (note text, id int);
      ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20);
      INSERT INTO t VALUES (1, 'a'), (2, 'b'), (11, 'c'))");
  }
};

TEST_CASE_METHOD(Partitioned, "the rows of partitions arrive as rows of their root") {
  const std::string layout = GENERATE("",
                                      " PARTITION BY HASH (id); CREATE TABLE h PARTITION OF t FOR "
                                      "VALUES WITH (MODULUS 1, REMAINDER 0)");
  target.execute("DROP TABLE t; CREATE TABLE t (id int, note text)" + layout +
                 "; INSERT INTO t VALUES (1, 'a'), (2, 'b'), (11, 'c')");
  pipeline.options().tables = "TABLE public.t;";
  pipeline.start();
  source.execute("UPDATE t SET id = 12 WHERE id = 2; UPDATE t SET note = 'changed' WHERE id = 11");
  source.execute(
      "CREATE SCHEMA other; CREATE TABLE other.new PARTITION OF t DEFAULT; "
      "INSERT INTO t VALUES (25, 'd'); UPDATE t SET note = 'e' WHERE id = 25");
  CHECK(pipeline.difference({"t"}) == kEqual);
  source.execute("TRUNCATE t; INSERT INTO t VALUES (3, 'after')");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Partitioned, "truncating one partition empties the like one on the target") {
  target.execute("ALTER TABLE low RENAME TO another_name");
  pipeline.start();
  source.execute(
      "INSERT INTO t VALUES (3, 'gone'); TRUNCATE low; INSERT INTO t VALUES (4, 'kept')");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"11|c", "4|kept"});
}

TEST_CASE_METHOD(Partitioned, "rows that come or go without being logged stop replicat") {
  const auto [statement, reason] = GENERATE(table<std::string, std::string>({
      {"CREATE SCHEMA s; CREATE TABLE s.filled AS SELECT 25 AS id, 'x'::text AS note; "
       "ALTER TABLE t ATTACH PARTITION s.filled DEFAULT",
       "s.filled joined it as a partition with rows"},
      {"ALTER TABLE t DETACH PARTITION low", "its partition public.low was detached or dropped"},
      {"ALTER TABLE t DETACH PARTITION low CONCURRENTLY",
       "its partition public.low was detached or dropped"},
      {"DROP TABLE high", "its partition public.high was detached or dropped"},
      {"DROP TABLE t; CREATE TABLE t (id int, note text)",
       "it was replaced by a new table of the same name"},
      {"TRUNCATE low", "was truncated, and public.t has no such partition"},
      {"CREATE SCHEMA s; CREATE TABLE s.t AS TABLE t; DROP TABLE t; ALTER TABLE s.t SET SCHEMA "
       "public",
       "it already held rows when logging began for it"},
  }));
  target.execute("DROP TABLE t; CREATE TABLE t (id int, note text)");
  pipeline.start();
  source.execute(statement);
  CHECK_THAT(home.await_abend("rep"),
             Contains("rows of public.t changed without being logged") && Contains(reason));
  CHECK(home.state("ext") == "RUNNING");
}

TEST_CASE_METHOD(Scenario,
                 "without a superuser, writes still never fail and a new table is noticed") {
  source_server.admin().execute("CREATE ROLE owner LOGIN REPLICATION");
  target_server.admin().execute(
      "CREATE ROLE owner LOGIN; GRANT SET ON PARAMETER session_replication_role TO owner");
  source.execute(fmt::format("ALTER DATABASE {} OWNER TO owner; SET ROLE owner", source.name()));
  target.execute(fmt::format("ALTER DATABASE {} OWNER TO owner; SET ROLE owner", target.name()));
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, n int); CREATE TABLE gone (n int)");
  pipeline.options().source_url = source.url_for("owner");
  pipeline.options().target_url = target.url_for("owner");
  pipeline.start();
  target.execute("ALTER TABLE t ADD note text");
  source.execute(
      "INSERT INTO t VALUES (1, 1); ALTER TABLE t DROP CONSTRAINT t_pkey, ADD note text; "
      "UPDATE t SET n = 2, note = 'x'; DROP TABLE gone");
  CHECK(pipeline.difference({"t"}) == kEqual);

  source.execute(
      "CREATE TABLE fresh (n int); INSERT INTO fresh VALUES (1); UPDATE fresh SET n = 2");
  CHECK_THAT(home.await_abend("ext"), Contains("cannot capture table public.fresh"));
}

TEST_CASE_METHOD(Scenario, "an ordinary user can capture what a superuser has prepared") {
  source_server.admin().execute("CREATE ROLE reader LOGIN REPLICATION");
  pipeline.on_both("CREATE TABLE t (n int)");
  home.command(fmt::format("DBLOGIN SOURCEDB {}\nADD SCHEMATRANDATA public", source.url()));
  pipeline.options().source_url = source.url_for("reader");
  pipeline.start();
  source.execute("INSERT INTO t SELECT generate_series(1, 1000)");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a full dump of a prepared source can be a target, and later a source") {
  source.execute("CREATE TABLE keyless (n int); CREATE TABLE keyed (id int PRIMARY KEY)");
  pipeline.add();
  const TemporaryFolder folder;
  output_of({postgres_program("pg_dump"), "-f", folder.path() / "dump", source.url()});
  output_of(
      {postgres_program("psql"), "-vON_ERROR_STOP=1", "-f", folder.path() / "dump", target.url()});
  // As if the OID of a source's table had gone to another table here.
  target.execute(R"(UPDATE trailspan.definitions SET relid = 'keyed'::regclass, since = '0/1',
    definition = definition::jsonb || jsonb_build_object('id', 'keyed'::regclass::oid::int8, 'root_id', 1)
    WHERE definition LIKE '%keyless%')");
  pipeline.start();
  source.execute("INSERT INTO keyless VALUES (1); UPDATE keyless SET n = 2");
  CHECK(pipeline.difference({"keyless"}) == kEqual);
  pipeline.stop();

  Pipeline back{target, source};
  back.start();
  CHECK(target.value("SELECT count(*) FROM trailspan.definitions") == "2");
  target.execute("INSERT INTO keyed VALUES (1); UPDATE keyless SET n = 3");
  CHECK(back.difference({"keyed", "keyless"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "removing a pipeline leaves nothing on the source") {
  const auto dump = [&] {
    return output_of({postgres_program("pg_dump"), "--restrict-key=k", source.url()});
  };
  pipeline.on_both(
      "CREATE TABLE keyless (n int); CREATE TABLE indexed (n int NOT NULL); "
      "CREATE UNIQUE INDEX i ON indexed (n); ALTER TABLE indexed REPLICA IDENTITY USING INDEX i");
  const std::string before = dump();
  const bool by_hand = GENERATE(false, true);
  if (by_hand)
    pipeline.options().trandata =
        "ADD SCHEMATRANDATA public\nREGISTER EXTRACT ext\nREGISTER EXTRACT pmp";
  pipeline.start();
  pipeline.wait_until_caught_up();
  CHECK_THAT(home.failing_command("DELETE EXTRACT ext"), Contains("EXTRACT EXT is running"));
  pipeline.stop();

  home.command("DELETE ER * !");
  if (by_hand) {
    home.command(
        fmt::format("DBLOGIN SOURCEDB {}\nUNREGISTER EXTRACT ext DATABASE\n"
                    "DELETE SCHEMATRANDATA public",
                    source.url()));
  }
  CHECK(dump() == before);
  CHECK(
      source.query("SELECT FROM pg_replication_slots WHERE database = current_database()").empty());
  CHECK(target.rows("trailspan.checkpoints").empty());
}

}  // namespace
}  // namespace trailspan::test
