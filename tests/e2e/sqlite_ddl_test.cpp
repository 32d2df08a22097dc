// DDL from SQLite, which has to be worked out from two states of the schema.
#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/schemas.h"

namespace trailspan::test {
namespace {

TEST_CASE("views, triggers and indexes follow, and a plain ALTER TABLE sends no rows") {
  SqliteDatabase source;
  SqliteDatabase target;
  Pipeline pipeline{
      source, target, {.tables = "DDL\nTABLE main.*;", .maps = "DDL\nMAP main.*, TARGET main.*;"}};
  pipeline.start();
  for (const char* sql : {
           "CREATE TABLE a (id INTEGER PRIMARY KEY AUTOINCREMENT, /* a, note */ [x y] TEXT CHECK "
           "([x y] <> ','), z);"
           "CREATE TABLE b (a REFERENCES a (id), UNIQUE (a)); CREATE INDEX by_x ON a (lower([x "
           "y])) WHERE z IS NULL;"
           "CREATE TRIGGER copy AFTER INSERT ON a BEGIN INSERT INTO b VALUES (new.id); END;"
           "CREATE VIEW v AS SELECT id FROM a; INSERT INTO a VALUES (1, 'one', 1)",
           "ALTER TABLE a RENAME id TO key_of_a",
           "ALTER TABLE a RENAME [x y] TO \"x z\"",
           "BEGIN; ALTER TABLE b ADD c NUMERIC(5, 2) DEFAULT -1.5; ALTER TABLE b ADD d TEXT "
           "COLLATE NOCASE; COMMIT",
           "ALTER TABLE a RENAME TO first",
           "ALTER TABLE b DROP c",
           "DROP TRIGGER copy; DROP VIEW v; DROP INDEX by_x",
       }) {
    CAPTURE(sql);
    source.execute(sql);
    REQUIRE(pipeline.difference(table_names(source)) == kEqual);
    REQUIRE(full_schema(source) == full_schema(target));
  }
  const Home& home = pipeline.source_home();
  CHECK_THAT(output_of({program("logdump"), "--home", home.path(), "-c", "open dirdat/aa n all"}),
             Contains("which was main.a") && !Contains("Delete"));
  source.execute("CREATE VIRTUAL TABLE words USING fts5 (body)");
  pipeline.wait_until_caught_up();
  CHECK_THAT(home.event_log(), Contains("Not carried over: virtual table main.words"));
}

TEST_CASE("a table that a framework rebuilds gets its new types, rules and rows") {
  SqliteDatabase source{"PRAGMA journal_mode = WAL; PRAGMA foreign_keys = OFF"};
  const std::string engine = GENERATE(from_range(engine_names()));
  CAPTURE(engine);
  const auto target = create_database(engine, Side::target);
  Pipeline pipeline{source,
                    *target,
                    {.tables = "DDL\nTABLE main.*;",
                     .maps = fmt::format("DDL\nMAP main.*, TARGET {}.*;", target->schema())}};
  pipeline.start();
  source.execute(
      "CREATE TABLE book (id integer PRIMARY KEY, pages integer DEFAULT 1); CREATE TABLE loan "
      "(book integer REFERENCES book (id));"
      "INSERT INTO book VALUES (1, 10), (2, NULL); INSERT INTO loan VALUES (1)");
  pipeline.wait_until_caught_up();
  source.execute(R"(BEGIN;
    CREATE TABLE "new__book" ("id" integer NOT NULL PRIMARY KEY AUTOINCREMENT, "pages" text NOT NULL, "code" varchar(9) NOT NULL UNIQUE);
    INSERT INTO "new__book" SELECT id, coalesce(pages, 'many'), 'c' || id FROM book;
    DROP TABLE "book"; ALTER TABLE "new__book" RENAME TO "book"; CREATE INDEX by_pages ON book (pages); COMMIT)");
  CHECK(pipeline.difference({"book", "loan"}) == kEqual);
  CHECK_THROWS(target->execute("INSERT INTO book VALUES (3, 'few', 'c1')"));
  CHECK_THROWS(target->execute("INSERT INTO book VALUES (3, NULL, 'c3')"));
  source.execute("DROP TABLE book");
  pipeline.wait_until_caught_up();
  CHECK(table_names(*target) == Rows{"loan"});
}

TEST_CASE("a replicat's DDL does not come back, even as part of a net transaction") {
  std::array<SqliteDatabase, 2> files;
  const PipelineOptions options{.tables = "DDL\nTABLE main.*;",
                                .maps = "DDL\nMAP main.*, TARGET main.*;"};
  Pipeline there{files[0], files[1], options};
  Pipeline back{files[1], files[0], options};
  there.start();
  back.start();
  files[0].execute("CREATE TABLE t (n); INSERT INTO t VALUES (1); ALTER TABLE t ADD m");
  there.wait_until_caught_up();
  back.wait_until_caught_up();

  back.source_home().command("STOP ext");
  files[0].execute("CREATE TABLE u (n); INSERT INTO u VALUES (1); CREATE INDEX by_n ON t (n)");
  there.wait_until_caught_up();
  files[1].execute(
      "CREATE TABLE own (n); INSERT INTO u VALUES (2); INSERT INTO t VALUES (2, 2); PRAGMA "
      "wal_checkpoint(TRUNCATE)");
  back.start();
  back.wait_until_caught_up();
  CHECK_THAT(back.source_home().report("ext"), Contains("could not be followed"));
  CHECK(there.difference({"t", "u", "own"}) == kEqual);
  CHECK(files[0].rows("t") == Rows{"1|<null>", "2|2"});
  CHECK(files[0].rows("u") == Rows{"1", "2"});
}

}  // namespace
}  // namespace trailspan::test
