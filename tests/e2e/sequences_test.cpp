// A target's sequences are ahead of its rows, so that the application can move there.
#include <fmt/core.h>

#include "tests/support/scenario.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

struct Advancing : Scenario {
  Advancing() { pipeline.options().maps = "ADVANCESEQUENCES\nMAP public.*, TARGET public.*;"; }

  std::string next(const std::string& sequence) {
    pipeline.wait_until_caught_up();
    return target.value(fmt::format("SELECT nextval('{}')", sequence));
  }
};

TEST_CASE_METHOD(Advancing, "each kind of sequence follows the rows that it would number") {
  pipeline.on_both(R"(
    CREATE SEQUENCE "it's"; CREATE SEQUENCE owned; CREATE SEQUENCE down INCREMENT -1;
    CREATE SEQUENCE codes; CREATE SEQUENCE ring MAXVALUE 1000 CYCLE;
    CREATE TABLE t (
      id serial PRIMARY KEY, always bigint GENERATED ALWAYS AS IDENTITY,
      price numeric(10, 2) DEFAULT nextval('"it''s"'), own smallint, minus int DEFAULT nextval('down'),
      code bigint DEFAULT nextval('codes') * 100, turn int DEFAULT nextval('ring'));
    ALTER SEQUENCE owned OWNED BY t.own;
    CREATE TABLE parts (id serial, kind int) PARTITION BY LIST (kind);
    CREATE TABLE part PARTITION OF parts DEFAULT)");
  pipeline.start();
  source.execute(R"(
    INSERT INTO t (own) SELECT nextval('owned') FROM generate_series(1, 300);
    INSERT INTO t (own) VALUES (NULL); INSERT INTO parts (kind) VALUES (1), (2))");
  for (const char* sequence : {"t_id_seq", "t_always_seq", R"("it''s")"})
    CHECK(next(sequence) == "302");
  CHECK(next("owned") == "301");
  CHECK(next("down") == "-302");
  CHECK(next("parts_id_seq") == "3");
  CHECK(next("codes") == "1");
  CHECK(next("ring") == "1");

  source.execute("UPDATE t SET id = 5000 WHERE id = 7");
  CHECK(next("t_id_seq") == "5001");
  CHECK(pipeline.difference({"t", "parts"}) == kEqual);
}

TEST_CASE_METHOD(Advancing, "a sequence keeps its step and its bounds, and never goes back") {
  pipeline.on_both("CREATE TABLE t (odd bigserial, late bigserial, low bigserial, top bigserial)");
  target.execute(R"(
    ALTER SEQUENCE t_odd_seq INCREMENT 2; ALTER SEQUENCE t_late_seq RESTART 1000;
    ALTER SEQUENCE t_low_seq MAXVALUE 100; ALTER SEQUENCE t_top_seq INCREMENT 50)");
  pipeline.start();
  source.execute("INSERT INTO t VALUES (8, 5, 7, 9223372036854775807), (2, 6, 101, 1)");
  CHECK(next("t_odd_seq") == "11");
  CHECK(next("t_late_seq") == "1001");
  CHECK(next("t_low_seq") == "8");
  CHECK(target.value("SELECT last_value FROM t_top_seq") == "9223372036854775807");

  target.execute("DROP SEQUENCE t_low_seq CASCADE");
  source.execute("INSERT INTO t VALUES (4, 7, 9, 2)");
  CHECK(next("t_odd_seq") == "13");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "sequences stay where they are unless the replicat is told") {
  pipeline.on_both("CREATE TABLE t (id serial PRIMARY KEY)");
  pipeline.start();
  source.execute("INSERT INTO t VALUES (1000000)");
  CHECK(pipeline.difference({"t"}) == kEqual);
  CHECK(target.value("SELECT nextval('t_id_seq')") == "1");
}

TEST_CASE_METHOD(ScenarioWithOwnServers, "no crash of the target leaves a sequence behind") {
  pipeline.options().maps = "ADVANCESEQUENCES\nMAP public.*, TARGET public.*;";
  pipeline.on_both("CREATE TABLE t (id serial PRIMARY KEY)");
  pipeline.start();
  source.execute("INSERT INTO t SELECT FROM generate_series(1, 100)");
  pipeline.wait_until_caught_up();
  pipeline.stop();
  own_target.crash();
  own_target.start();
  CHECK(target.value("INSERT INTO t DEFAULT VALUES RETURNING id") == "101");
}

TEST_CASE_METHOD(ScenarioWithOwnServers,
                 "a sequence that may not be set is named, with the grant") {
  pipeline.on_both("CREATE TABLE t (id serial PRIMARY KEY)");
  source.execute("INSERT INTO t DEFAULT VALUES");
  target.execute(fmt::format(
      "CREATE ROLE app LOGIN; GRANT ALL ON t TO app; GRANT CREATE ON DATABASE {} TO app;"
      "GRANT SET ON PARAMETER session_replication_role TO app",
      target.name()));
  const std::vector<std::string> replicate{"replicate", source.url(), target.url_for("app")};
  const std::string grant = "GRANT USAGE, UPDATE ON SEQUENCE public.t_id_seq TO app";
  CHECK_THAT(home.trailspan(replicate).output, Contains(grant) && Contains("Nothing was changed"));
  target.execute(grant);
  REQUIRE(home.trailspan(replicate).status == 0);
  CHECK(target.value("INSERT INTO t DEFAULT VALUES RETURNING id") == "2");
}

TEST_CASE_METHOD(Scenario, "a table from SQLite goes on numbering its rows in PostgreSQL") {
  SqliteDatabase file;
  file.execute(R"(
    CREATE TABLE counted (id INTEGER PRIMARY KEY AUTOINCREMENT, note TEXT);
    CREATE TABLE plain (note TEXT, id INTEGER PRIMARY KEY); CREATE TABLE given (id INT NOT NULL PRIMARY KEY);
    INSERT INTO counted VALUES (40, 'loaded'); INSERT INTO plain VALUES ('loaded', 7))");
  REQUIRE(home.trailspan({"replicate", file.url(), target.url()}).status == 0);
  file.execute("INSERT INTO counted (note) VALUES ('streamed')");
  home.command("WAIT REPLICAT rep");
  CHECK(target.value("INSERT INTO counted DEFAULT VALUES RETURNING id") == "42");
  CHECK(target.value("INSERT INTO plain DEFAULT VALUES RETURNING id") == "8");
  CHECK_THROWS(target.execute("INSERT INTO given DEFAULT VALUES"));
}

TEST_CASE_METHOD(Scenario, "a table from PostgreSQL goes on numbering its rows in SQLite") {
  SqliteDatabase file;
  file.execute("CREATE TABLE counted (id INTEGER PRIMARY KEY AUTOINCREMENT)");
  source.execute(R"(
    CREATE TABLE counted (id serial PRIMARY KEY);
    CREATE TABLE made (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, other serial))");
  const Outcome outcome = home.trailspan({"replicate", source.url(), file.url()});
  CHECK_THAT(outcome.output,
             Contains("public.made: the sequence of column other") && !Contains("of column id"));
  source.execute("INSERT INTO counted VALUES (40); INSERT INTO made DEFAULT VALUES");
  home.command("WAIT REPLICAT rep");
  CHECK(file.value("SELECT seq FROM sqlite_sequence") == "40");
  CHECK(file.value("INSERT INTO made (other) VALUES (0) RETURNING id") == "2");
}

}  // namespace
}  // namespace trailspan::test
