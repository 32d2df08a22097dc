// Values arrive unchanged, whatever their type, size or surroundings.
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

struct Sample {
  const char* type;
  const char* values;  // SQL, separated by commas
};

// Types that travel in binary.
constexpr auto kCommonTypes = std::to_array<Sample>({
    {"bool", "true, false"},
    {"int2", "-32768"},
    {"int8", "9223372036854775807"},
    {"float4", "'7.6543217', 'NaN', '-0'"},
    {"float8", "'0.1', '1e-300', '-Infinity'"},
    {"numeric", "'2.00', 'NaN', '1234567890123456789012345678901234567890.5', '-0.00001'"},
    {"numeric(6,2)", "12.5"},
    {"text", R"('', 'NULL', '\N', E'a\tb\nc\r\\', '😀 ''"', E'\\.')"},
    {"char(5)", "'a'"},
    {"varchar(5)", "'b '"},
    {"name", "'pg'"},
    {"bytea", R"('', '\x00ff5c')"},
    {"date", "'2031-02-03', '0044-03-15 BC', 'infinity'"},
    {"time", "'24:00', '01:02:03.000004'"},
    {"timestamp", "'2031-03-30 02:30:00.5', '-infinity'"},
    {"timestamptz", "'2031-10-26 02:30+02'"},
    {"interval", "'-1 year 2 days -00:00:00.25'"},
    {"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
    {"json", R"('{"a" : 1.0, "a": 2}', 'null')"},
    {"jsonb", R"('{"a": 2.50}', 'null')"},
    {"mood", "'fine'"},
    {"positive", "5"},
});

// Types whose binary form is missing, or means nothing in another cluster.
constexpr auto kOtherTypes = std::to_array<Sample>({
    {"int[]", "'[0:1]={4,NULL}', '{{1,2},{3,4}}', '{}'"},
    {"text[]", R"('{"NULL",NULL,"a,\"b"}')"},
    {"mood[]", "'{fine}'"},
    {"pair", R"x('(1,"a b")', '(,)')x"},
    {"int4range", "'[1,5)', 'empty'"},
    {"tstzmultirange", "'{[2030-01-02,)}'"},
    {"regclass", "'t'"},
    {"isbn", "'0-393-04002-X'"},
    {"citext", "'Kiwi'"},
    {"hstore", "'a=>NULL'"},
    {"money", "12.34"},
    {"inet", "'::1/64'"},
    {"bit(3)", "B'101'"},
    {"varbit", "B''"},
    {"point", "'(0.1,2)'"},
    {"tsvector", "'a:1 b'"},
    {"xml", "'<a/>text'"},
    {"timetz", "'01:02+03:30'"},
    {R"("char")", "'x'"},
    {"oid", "4294967295"},
});

TEST_CASE_METHOD(Scenario, "every type arrives unchanged, whatever the databases' own settings") {
  const bool with_other_types = GENERATE(false, true);
  const std::string key = GENERATE("PRIMARY KEY", "");
  CAPTURE(with_other_types, key);
  std::vector<Sample> samples{kCommonTypes.begin(), kCommonTypes.end()};
  if (with_other_types) samples.insert(samples.end(), kOtherTypes.begin(), kOtherTypes.end());

  for (const char* setting :
       {"DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "extra_float_digits = -3",
        "bytea_output = escape", "TimeZone = 'Asia/Kolkata'", "client_encoding = LATIN1"}) {
    source.execute(fmt::format("ALTER DATABASE {} SET {}", source.name(), setting));
  }
  for (const char* setting :
       {"DateStyle = 'German, MDY'", "array_nulls = off", "xmloption = document",
        "standard_conforming_strings = off", "default_transaction_read_only = on"}) {
    target.execute(fmt::format("ALTER DATABASE {} SET {}", target.name(), setting));
  }
  target.execute("CREATE TYPE shifts_the_oids AS ENUM ()");
  std::string columns;
  for (std::size_t i = 0; i < samples.size(); ++i)
    columns += fmt::format(", c{} {}", i, samples[i].type);
  pipeline.on_both(fmt::format(R"(
    CREATE EXTENSION isn; CREATE EXTENSION citext; CREATE EXTENSION hstore;
    CREATE TYPE mood AS ENUM ('fine'); CREATE TYPE pair AS (n int, s text);
    CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE TABLE t (id int {} {}); CREATE SEQUENCE ids)",
                               key, columns));
  pipeline.start();

  // Few rows go by INSERT, and many by COPY.
  for (const int copies : {1, 100}) {
    std::string script;
    for (std::size_t i = 0; i < samples.size(); ++i) {
      script += fmt::format(
          "INSERT INTO t (id, c{}) SELECT nextval('ids'), v::{} "
          "FROM unnest(ARRAY[{}]) AS v, generate_series(1, {});",
          i, samples[i].type, samples[i].values, copies);
    }
    source.execute(script);
    CHECK(pipeline.difference({"t"}) == kEqual);
    source.execute("UPDATE t SET id = -id WHERE id > 0");
    CHECK(pipeline.difference({"t"}) == kEqual);
  }
  source.execute("DELETE FROM t WHERE id % 2 = 0");
  CHECK(pipeline.difference({"t"}) == kEqual);

  // Streamed rows and loaded rows are the same.
  home.command("VERIFY REPLICAT rep\nLOAD REPLICAT rep\nVERIFY REPLICAT rep");
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(Scenario, "a large value that an update leaves alone stays as it is") {
  const auto [columns, trandata] = GENERATE(table<std::string, std::string>({
      {"id text PRIMARY KEY", ""},
      {"id text PRIMARY KEY", "ADD TRANDATA public.t, ALLCOLS"},
      {"id text", ""},
  }));
  // The key is stored out of line too.
  pipeline.on_both(
      fmt::format("CREATE TABLE t ({}, n int, doc text); "
                  "ALTER TABLE t ALTER id SET STORAGE EXTERNAL, ALTER doc SET STORAGE EXTERNAL",
                  columns));
  pipeline.options().trandata = trandata;
  pipeline.start();
  const std::string insert =
      "INSERT INTO t SELECT repeat(g::text, 2500), 0, repeat(md5(g::text), 3200) "
      "FROM generate_series(1, 2) g;";
  source.execute(insert);
  for (const std::string& statements :
       {std::string{"UPDATE t SET n = n + 1"}, std::string{"UPDATE t SET id = id || 'moved'"},
        // All in one batch: a new doc, a change beside it, a move, the old key again, a truncate.
        "UPDATE t SET doc = doc || '!'; UPDATE t SET n = n + 1; UPDATE t SET id = id || 'again';" +
            insert,
        "UPDATE t SET n = 7; TRUNCATE t;" + insert + "UPDATE t SET n = 8"}) {
    source.execute(statements);
    CHECK(pipeline.difference({"t"}) == kEqual);
  }
  CHECK(target.rows("(SELECT n, length(doc) FROM t) AS t") == Rows{"8|102400", "8|102400"});
}

TEST_CASE_METHOD(Scenario,
                 "keys that are equal in other bytes, or unequal in the same ones, stay apart") {
  pipeline.on_both(R"(
    CREATE EXTENSION citext;
    CREATE TABLE words (k citext PRIMARY KEY, n int); INSERT INTO words VALUES ('Kiwi', 1), ('Fig', 1);
    CREATE TABLE numbers (k numeric PRIMARY KEY, n int); INSERT INTO numbers VALUES (2.0, 1);
    CREATE TABLE pairs (a text, b text, n int, PRIMARY KEY (a, b)))");
  pipeline.start();
  source.execute(R"(
    UPDATE words SET n = 2; DELETE FROM words; INSERT INTO words VALUES ('kiwi', 3), ('FIG', 3);
    DELETE FROM words WHERE k = 'fig'; INSERT INTO words VALUES ('Fig', 4);
    DELETE FROM numbers; INSERT INTO numbers VALUES (2.00, 2); UPDATE numbers SET k = 2.000;
    INSERT INTO pairs VALUES ('a', 'bc', 1), ('ab', 'c', 2); UPDATE pairs SET n = n * 10)");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("words") == Rows{"Fig|4", "kiwi|3"});
  CHECK(target.rows("numbers") == Rows{"2.000|2"});
  CHECK(target.rows("pairs") == Rows{"ab|c|20", "a|bc|10"});
}

TEST_CASE_METHOD(Scenario,
                 "one of several identical rows goes, though their types have no equality") {
  pipeline.on_both(
      "CREATE TABLE t (a int, f float8, j json); INSERT INTO t SELECT NULL, f, '{}' "
      "FROM unnest('{0.1, 0.1, 0.1, 0, -0}'::float8[]) AS f");
  pipeline.start();
  source.execute("DELETE FROM t WHERE ctid IN ('(0,2)', '(0,5)')");
  pipeline.wait_until_caught_up();
  CHECK(target.rows("t") == Rows{"<null>|0.1|{}", "<null>|0.1|{}", "<null>|0|{}"});
}

TEST_CASE_METHOD(Scenario,
                 "identity columns keep the source's values, and generated ones are computed") {
  const std::string keys = GENERATE("PRIMARY KEY (id)", "PRIMARY KEY (code)", "CHECK (true)");
  pipeline.on_both(
      fmt::format("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, code int, n int, "
                  "twice int GENERATED ALWAYS AS (n * 2) STORED, {})",
                  keys));
  source.execute("ALTER TABLE t ALTER id RESTART 100");
  target.execute("ALTER TABLE t ADD own text");
  pipeline.start();
  source.execute("INSERT INTO t (code, n) SELECT g, g FROM generate_series(1, 300) g");
  pipeline.wait_until_caught_up();
  target.execute("UPDATE t SET own = 'kept'");
  source.execute("UPDATE t SET n = n + 1; UPDATE t SET id = DEFAULT WHERE code < 5");
  CHECK(pipeline.difference({"(SELECT id, code, n, twice FROM t) AS t"}) == kEqual);
  CHECK(target.value("SELECT count(own), min(id), max(id) FROM t") == "300|104|403");
}

TEST_CASE_METHOD(Scenario, "a computed value reaches a plain column, or replicat stops") {
  source.execute(
      "CREATE TABLE t (n int PRIMARY KEY, twice int GENERATED ALWAYS AS (n * 2) STORED)");
  target.execute("CREATE TABLE t (n int PRIMARY KEY, twice int)");
  pipeline.start();
  source.execute("INSERT INTO t VALUES (4)");
  if (std::stoi(source.value("SHOW server_version_num")) >= 180000) {
    CHECK(pipeline.difference({"t"}) == kEqual);
  } else {
    CHECK_THAT(home.await_abend("rep"), Contains("column twice is generated at the source"));
  }
}

TEST_CASE_METHOD(Scenario, "a column of another type takes a value exactly, or not at all") {
  const auto [from, to, fits, arrives, does_not_fit] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>({
          {"int8", "int2", "7", "7", "70000"},
          {"int4", "float4", "7", "7", "16777217"},
          {"numeric", "int4", "7", "7", "7.5"},
          {"numeric", "numeric(5,1)", "1.50", "1.5", "1.55"},
          {"float8", "float4", "0.5", "0.5", "0.123456789012"},
          {"timestamp", "date", "2030-01-02", "2030-01-02", "2030-01-02 03:04"},
          {"timestamp", "timestamp(0)", "2030-01-02 03:04", "2030-01-02 03:04:00",
           "2030-01-02 03:04:05.5"},
          {"text", "short", "abc", "abc", "abcd"},
      }));
  CAPTURE(from, to);
  source.execute(fmt::format("CREATE TABLE t (id int PRIMARY KEY, v {})", from));
  target.execute(fmt::format(
      "CREATE DOMAIN short AS varchar(3); CREATE TABLE t (id int8 PRIMARY KEY, v {})", to));
  pipeline.start();
  source.execute(fmt::format("INSERT INTO t VALUES (0, NULL), (1, '{}')", fits));
  source.execute(fmt::format("INSERT INTO t SELECT generate_series(2, 300), '{}'", does_not_fit));
  CHECK_THAT(home.await_abend("rep"), Contains("cannot insert row (id = 2) of public.t"));
  CHECK(target.rows("t") == Rows{"0|<null>", "1|" + arrives});
}

TEST_CASE_METHOD(Scenario, "a column that changes its type on the running target is noticed") {
  pipeline.on_both("CREATE TABLE t (n int4)");
  pipeline.start();
  for (const char* type : {"int4", "float4"}) {
    target.execute(fmt::format("ALTER TABLE t ALTER n TYPE {}", type));
    source.execute("INSERT INTO t SELECT generate_series(1, 1000)");
    CHECK(pipeline.difference({"t"}) == kEqual);
  }
}

TEST_CASE_METHOD(Scenario, "names stay names") {
  const std::string table = R"("a ""b""; DROP TABLE x; --"."Order' %s {0} Lines")";
  pipeline.on_both(fmt::format(R"(CREATE SCHEMA "a ""b""; DROP TABLE x; --";
    CREATE TABLE {} ("t" int PRIMARY KEY, "v" int, "n" int, "It's
    ERROR" text, "select" text))",
                               table));
  pipeline.options().tables = fmt::format("TABLE {};", table);
  pipeline.options().maps = "MAP *.*, TARGET *.*;";
  pipeline.start();
  source.execute(fmt::format("INSERT INTO {} VALUES (1, 2, 3, 'x', 'y')", table));
  pipeline.wait_until_caught_up();
  source.execute(fmt::format("UPDATE {} SET n = 4", table));
  CHECK(pipeline.difference({table}) == kEqual);
}

TEST_CASE("text crosses between encodings, and bytes of no encoding stay as they are") {
  const auto [from, to, value] = GENERATE(table<std::string, std::string, std::string>({
      {"LATIN1", "UTF8", "'größe'"},
      {"SQL_ASCII", "SQL_ASCII", R"(convert_from('\xff80', 'SQL_ASCII'))"},
  }));
  const auto source =
      shared_source_server().create_database("TEMPLATE template0 LOCALE 'C' ENCODING " + from);
  const auto target =
      shared_target_server().create_database("TEMPLATE template0 LOCALE 'C' ENCODING " + to);
  Pipeline pipeline{*source, *target};
  pipeline.on_both("CREATE TABLE t (v text)");
  pipeline.start();
  source->execute(fmt::format("INSERT INTO t VALUES ({})", value));
  pipeline.wait_until_caught_up();
  CHECK(target->value(fmt::format("SELECT count(*) FROM t WHERE v = {}", value)) == "1");
}

}  // namespace
}  // namespace trailspan::test
