// The trailspan program: its checks, the tables that it creates, passwords, and removal.
#include <fmt/core.h>

#include "common/base/text.h"
#include "tests/support/scenario.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

constexpr const char* kApplication = R"(
  CREATE EXTENSION citext;
  CREATE SCHEMA "Odd; name";
  CREATE TYPE mood AS ENUM ('calm', 'wild');
  CREATE TYPE pair AS (a int, b text);
  CREATE DOMAIN cents AS bigint CHECK (VALUE >= 0);
  CREATE SEQUENCE tickets;
  CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.name := upper(NEW.name); RETURN NEW; END $$;
  CREATE TABLE people (id serial PRIMARY KEY, name citext UNIQUE, mood mood DEFAULT 'calm', both_ pair, tags text[]);
  CREATE TRIGGER stamped BEFORE INSERT ON people FOR EACH ROW EXECUTE FUNCTION stamp();
  COMMENT ON COLUMN people.name IS 'shouted';
  CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY, person int REFERENCES people ON DELETE CASCADE,
    day date NOT NULL, price cents, twice bigint GENERATED ALWAYS AS (price * 2) STORED,
    PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
  CREATE TABLE orders_old PARTITION OF orders FOR VALUES FROM (MINVALUE) TO ('2030-01-01');
  CREATE TABLE orders_new PARTITION OF orders DEFAULT;
  CREATE INDEX dear ON orders (price) WHERE price > 100;
  CREATE TABLE "Odd; name"."it's" ("a""b" int PRIMARY KEY, doc jsonb CHECK (doc <> 'null'));
  CREATE INDEX ON "Odd; name"."it's" USING gin (doc);
  CREATE VIEW spending AS SELECT name, sum(price) FROM people JOIN orders ON person = people.id GROUP BY people.id;
  INSERT INTO people (name, both_, tags) VALUES ('ada', (NULL, NULL), '{a,NULL}'), ('bob', NULL, NULL);
  INSERT INTO orders (person, day, price) VALUES (1, '2020-01-01', 5), (2, '2040-01-01', 500);
  INSERT INTO "Odd; name"."it's" SELECT i, jsonb_build_object('n', i) FROM generate_series(1, 20000) i;
  SELECT nextval('tickets') FROM generate_series(1, 7))";

std::string definitions(const Database& database) {
  std::string kept;
  const std::string dump = output_of({postgres_program("pg_dump"), "--schema-only", "--no-owner",
                                      "--exclude-schema=trailspan", database.url()});
  for (const std::string_view line : split_lines(dump)) {
    if (!line.starts_with('\\')) kept += fmt::format("{}\n", line);
  }
  return kept;
}

TEST_CASE_METHOD(
    Scenario,
    "a copy within PostgreSQL is ready for the application, and removal leaves no trace") {
  source.execute(kApplication);
  const std::string before = definitions(source);
  const Outcome outcome = home.trailspan({"replicate", source.url(), target.url()});
  REQUIRE_THAT(outcome.output, Contains("The target is live, with 3 tables"));
  CHECK(definitions(target) == before);
  CHECK(pipeline.difference(
            {"people", "orders", "orders_old", "spending", R"("Odd; name"."it's")"}) == kEqual);
  CHECK(home.trailspan({"verify", source.url(), target.url()}).status == 0);

  CHECK(target.value("INSERT INTO people (name) VALUES ('cy') RETURNING id || name") == "3CY");
  CHECK(target.value("INSERT INTO orders (day) VALUES ('2030-01-01') RETURNING id") == "3");
  CHECK(target.value("SELECT nextval('tickets')") == "8");

  CHECK(home.trailspan({"remove"}).status == 0);
  CHECK(definitions(source) == before);
  CHECK(source
            .query("SELECT FROM pg_namespace WHERE nspname = 'trailspan' UNION ALL SELECT FROM "
                   "pg_replication_slots WHERE database = current_database()")
            .empty());
}

TEST_CASE_METHOD(Scenario,
                 "chosen tables bring what they need, and nothing that is there already") {
  source.execute(kApplication);
  target.execute("CREATE DOMAIN cents AS bigint");
  const Outcome outcome =
      home.trailspan({"replicate", source.url(), target.url(), "--tables", "ORDERS"});
  REQUIRE_THAT(
      outcome.output,
      Contains("The target is live, with 1 table") &&
          Contains("orders_person_fkey on public.orders, which needs a table that is not copied"));
  CHECK(target.query("SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace AND "
                     "relkind IN ('r', 'p', 'v') ORDER BY 1") ==
        Rows{"orders", "orders_new", "orders_old"});
  CHECK(target.query("SELECT FROM pg_proc WHERE proname = 'stamp'").empty());
  CHECK(pipeline.difference({"orders"}) == kEqual);
  CHECK_THAT(home.trailspan({"replicate", source.url(), target.url(), "--tables", "people"}).output,
             Contains("already has another pipeline"));
}

TEST_CASE("every problem is listed with its remedy before anything is changed") {
  ScenarioWithOwnServers scenario{{"wal_level = replica"}};
  scenario.source.execute(
      "CREATE ROLE app LOGIN; CREATE TABLE full_ (n int); CREATE TABLE narrow (a int, b int); "
      "CREATE TABLE new_ (n int)");
  scenario.target.execute("CREATE TABLE full_ AS SELECT 1 AS n; CREATE TABLE narrow (a int)");
  const TemporaryFolder folder;
  const Outcome outcome = run(
      {{program("trailspan"), "replicate", scenario.source.url_for("app"), scenario.target.url(),
        "--home", folder.path() / "home", "--tables", "*", "--tables", "absent"}});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.output,
             Contains("SET wal_level = logical") && Contains("ALTER ROLE app REPLICATION") &&
                 Contains("GRANT SELECT ON public.narrow TO app") &&
                 Contains("full_ already holds rows") && Contains("the target has no column b") &&
                 Contains("no table that matches public.absent"));
  CHECK(!exists(folder.path() / "home"));
  CHECK(scenario.target.query("SELECT FROM pg_class WHERE relname IN ('new_', 'checkpoints')")
            .empty());
  CHECK_THAT(
      scenario.home.trailspan({"replicate", scenario.target.url(), scenario.target.url()}).output,
      Contains("are one database"));
}

TEST_CASE_METHOD(Scenario,
                 "passwords go into the credential store, and are readable nowhere in the home") {
  for (Database* side : {&source, &target})
    side->execute("CREATE ROLE guarded LOGIN SUPERUSER PASSWORD 'sw@rd fish'");
  source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
  const Outcome outcome = home.trailspan({"replicate", source.url_for("guarded:sw%40rd%20fish"),
                                          target.url_for("guarded") + "?password=sw%40rd%20fish"});
  REQUIRE(outcome.status == 0);
  CHECK(
      home.trailspan({"replicate", source.url_for("guarded"), target.url_for("guarded")}).status ==
      0);
  CHECK(home.trailspan({"verify", source.url_for("guarded"), target.url_for("guarded"), "-W"},
                       "sw@rd fish\nsw@rd fish\n")
            .status == 0);

  write_text(home.path() / "GLOBALS", "DATABASE shop " + source.url());
  const Outcome typed = home.ggsci(
      "ADD CREDENTIALSTORE\nalter credentialstore add user guarded@shop alias mine\nsw@rd "
      "fish\nINFO CREDENTIALSTORE\nDBLOGIN USERIDALIAS MINE DOMAIN OracleGoldenGate\n");
  CHECK(typed.status == 0);
  CHECK_THAT(typed.output, Contains("Password: ") && Contains("Alias: mine") &&
                               Contains("as guarded@") && !Contains("fish"));
  CHECK_THAT(home.failing_command("ALTER CREDENTIALSTORE ADD USER x, PASSWORD y, ALIAS mine"),
             Contains("REPLACE USER"));
  CHECK_THAT(home.failing_command("ALTER CREDENTIALSTORE REPLACE USER guarded@shop PASSWORD wrong "
                                  "ALIAS mine\nDBLOGIN USERIDALIAS mine"),
             Contains("password authentication failed"));
  CHECK_THAT(
      home.failing_command("ALTER CREDENTIALSTORE DELETE USER mine\nDBLOGIN USERIDALIAS mine"),
      Contains("has no alias mine"));

  CHECK_THAT(outcome.output, !Contains("fish"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator{home.path()}) {
    CAPTURE(entry.path());
    if (entry.is_regular_file()) CHECK_THAT(read_text(entry.path()), !Contains("fish"));
  }
}

TEST_CASE_METHOD(Scenario,
                 "every type reaches a new SQLite file, loaded or streamed, and verifies equal") {
  constexpr const char* kRow =
      R"(true, 1, 7.6543217, 1e-30, 12.50, 1234567890123456789012345.60, 'ab', 'text', '\x00ff', '0044-03-15 BC', '12:00:00.5', '2030-01-02 03:04:05.25', '2030-01-02 03:04:05+02', '1 day', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"b": 1, "a": [2.0]}', '{1,2}', 'infinity')";
  source.execute(fmt::format(R"(
    CREATE TABLE t (id serial PRIMARY KEY, a bool DEFAULT true, b int2 DEFAULT -3, c float4, d float8, e numeric(10,2) DEFAULT 1.5, f numeric, g char(4),
      h text DEFAULT 'it''s', i bytea, j date, k time, l timestamp, m timestamptz, n interval, o uuid, p jsonb, q int[], r float8,
      s text DEFAULT lower('X'), CHECK (id > 0));
    CREATE INDEX lowered ON t (lower(h));
    INSERT INTO t VALUES (1, {}))",
                             kRow));
  const std::string file = "sqlite:" + (home.path() / "copy.db").string();
  const Outcome outcome = home.trailspan({"replicate", source.url(), file});
  REQUIRE_THAT(outcome.output, Contains("The target is live"));
  CHECK_THAT(outcome.output, Contains("public.t: index lowered") &&
                                 Contains("public.t: check t_id_check") &&
                                 Contains("public.t: the default of column s, lower"));

  source.execute(fmt::format("INSERT INTO t VALUES (2, {}); INSERT INTO t (id) VALUES (3)", kRow));
  CHECK_THAT(home.command("VERIFY REPLICAT rep"), Contains("is equal to public.t: 3 rows"));
  const auto query = [&](const std::string& sql) {
    return output_of({"sqlite3", (home.path() / "copy.db").string(), sql});
  };
  CHECK(
      query("UPDATE t SET id = 4 WHERE id = 3; INSERT INTO t (id) VALUES (3); SELECT count(*) FROM "
            "(SELECT DISTINCT a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r FROM t)") ==
      "2\n");
}

TEST_CASE_METHOD(
    Scenario,
    "a SQLite column gets the type that its values have, and a mix with blobs is refused") {
  SqliteDatabase file;
  file.execute(R"(
    PRAGMA foreign_keys = OFF;
    CREATE TABLE parent (id INTEGER PRIMARY KEY);
    CREATE TABLE t (id INTEGER PRIMARY KEY, flag BOOLEAN DEFAULT 1, price NUMERIC(10,2), ratio REAL, born DATE, seen DATETIME DEFAULT CURRENT_TIMESTAMP,
                    epoch DATETIME, mixed INTEGER, raw BLOB, parent REFERENCES parent);
    INSERT INTO t VALUES (1, 1, 1.5, 0.25, '2030-01-02', '2030-01-02T03:04:05.250', 1700000000, 5, x'00', 9),
                         (2, 0, 2, 1e300, NULL, '2030-01-02', NULL, 'five', NULL, NULL);
    CREATE TABLE odd (v); INSERT INTO odd VALUES (1), (x'01'))");
  CHECK_THAT(home.trailspan({"replicate", file.url(), target.url()}).output,
             Contains("its column v holds both blobs and other values"));

  file.execute("DROP TABLE odd");
  const Outcome outcome = home.trailspan({"replicate", file.url(), target.url()});
  REQUIRE_THAT(outcome.output, Contains("The target is live"));
  CHECK_THAT(outcome.output, Contains("column mixed, which becomes text") &&
                                 Contains("foreign key to main.parent, which some rows break"));
  CHECK(target.value("SELECT string_agg(atttypid::regtype::text, ', ' ORDER BY attnum) FROM "
                     "pg_attribute WHERE attrelid = 't'::regclass AND attnum > 0") ==
        "bigint, boolean, numeric, double precision, date, timestamp without time zone, bigint, "
        "text, bytea, bigint");
  CHECK(home.trailspan({"verify", file.url(), target.url()}).status == 0);
}

TEST_CASE("a copy within SQLite has the source's views, triggers and text indexes") {
  SqliteDatabase source{"PRAGMA user_version = 12"};
  SqliteDatabase target;
  const Home home;
  source.execute(R"(
    CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT COLLATE NOCASE CHECK (body <> ''), size AS (length(body)));
    CREATE INDEX short ON notes (body) WHERE size < 9;
    CREATE VIRTUAL TABLE search USING fts5 (body);
    CREATE TRIGGER indexed AFTER INSERT ON notes BEGIN INSERT INTO search (rowid, body) VALUES (new.id, new.body); END;
    CREATE VIEW long_notes AS SELECT * FROM notes WHERE size > 5;
    INSERT INTO notes (body) VALUES ('quick fox'), ('dog'))");
  REQUIRE_THAT(home.trailspan({"replicate", source.url(), target.url()}).output,
               Contains("The target is live"));
  source.execute("INSERT INTO notes (body) VALUES ('slow fox')");
  home.command("WAIT REPLICAT rep");

  for (const char* query :
       {"SELECT sql FROM sqlite_schema WHERE name NOT GLOB '_trailspan*' ORDER BY name",
        "SELECT * FROM long_notes", "SELECT rowid FROM search ('fox')", "PRAGMA user_version"}) {
    CHECK(target.query(query) == source.query(query));
  }
}

}  // namespace
}  // namespace trailspan::test
