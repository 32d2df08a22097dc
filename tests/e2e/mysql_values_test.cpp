// Every type of MySQL's, within the engine and on the way to and from the others.
#include "common/base/text.h"
#include "common/trail/reader.h"
#include "tests/support/mysql_scenario.h"
#include "tests/support/sqlite.h"

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long values run over several literals.
namespace trailspan::test {
namespace {

struct Sample {
  std::string type;
  std::vector<std::string> values;
  const char* shown = "{}";  // how the server itself prints all of it
};

std::vector<Sample> samples(bool is_mariadb) {
  constexpr const char* kHex = "hex({})";
  std::vector<Sample> all{
      {"TINYINT", {"-128", "127"}},
      {"TINYINT UNSIGNED", {"255", "0"}},
      {"SMALLINT", {"-32768", "1"}},
      {"MEDIUMINT", {"-8388608", "8388607"}},
      {"MEDIUMINT UNSIGNED", {"16777215"}},
      {"INT(9) ZEROFILL", {"4294967295", "7"}},
      {"BIGINT", {"-9223372036854775808", "9223372036854775807"}},
      {"BIGINT UNSIGNED", {"18446744073709551615"}},
      {"BIT(1)", {"1", "0"}, kHex},
      {"BIT(13)", {"4097"}, kHex},
      {"BIT(64)", {"18446744073709551615", "1"}, kHex},
      {"YEAR", {"0", "1901", "2155"}},
      {"DECIMAL(65,30)",
       {"-12345678901234567890123456789012345.000000000000000000000000000001", "0", "1e-30"}},
      {"DECIMAL(10,0)", {"1000000000", "-1"}},
      {"DECIMAL(4,4)", {"-0.0001", "0.5"}},
      {"DECIMAL(8,2) ZEROFILL", {"1.5"}},
      {"FLOAT", {"7.6543217", "1e-30", "3.402823466e38", "-16777216"}, "CAST({} AS DOUBLE)"},
      {"FLOAT(7,3)", {"1.1"}, "CAST({} AS DOUBLE)"},
      {"DOUBLE", {"0.1", "5e-324", "1.7976931348623157e308", "1e23"}},
      {"DATE", {"'0000-00-00'", "'2031-04-00'", "'9999-12-31'", "'2030-02-31'"}},
      {"TIME", {"'700:10:10'", "'-838:59:59'"}},
      {"TIME(2)", {"'-00:00:00.25'", "'-01:00:00.01'"}},
      {"TIME(4)", {"'-00:00:01.0001'"}},
      {"TIME(6)", {"'-12:34:56.000001'", "'00:00:00'"}},
      {"DATETIME", {"'0000-00-00 00:00:00'", "'2030-03-31 02:30:00'"}},
      {"DATETIME(3)", {"'2030-01-02 03:04:05.007'", "'2030-01-02 03:04:50'"}},
      {"TIMESTAMP(6) NULL",
       {"'0000-00-00 00:00:00'", "'1970-01-01 00:00:01.000001'", "'2030-10-27 00:30:00'",
        "'2030-10-27 01:30:00'"}},
      {"CHAR(5)", {"'a  '", "''", "' é'"}, kHex},
      {"CHAR(255)", {"repeat('😀', 255)"}, kHex},
      {"CHAR(3) CHARACTER SET utf16", {"'😀 '"}, kHex},
      {"VARCHAR(9)",
       {"concat('x', char(0 USING utf8mb4), 'y')", "'\\\\N'", "'NULL'", "'a''b '"},
       kHex},
      {"VARCHAR(300) CHARACTER SET latin1", {"_latin1 x'808190ff'"}, kHex},
      {"VARCHAR(9) CHARACTER SET swe7", {"_swe7 x'5b7b'"}, kHex},
      {"VARCHAR(9) CHARACTER SET sjis", {"'表ソ'", "'plain'"}, kHex},
      {"TINYTEXT CHARACTER SET gbk", {"'中文'"}, kHex},
      {"MEDIUMTEXT CHARACTER SET utf32", {"'a😀'"}, kHex},
      {"LONGTEXT", {"repeat('é', 70000)"}, "md5({})"},
      {"BINARY(4)", {"x'AB000000'", "x'00000000'", "x'27205c20'"}, kHex},
      {"VARBINARY(9)", {"x'ff0027'", "''"}, kHex},
      {"BLOB", {"x'c327e05c'"}, kHex},
      {"ENUM('a', '2', '1', 'it''s', 'é\\\\') CHARACTER SET latin1", {"'1'", "'it''s'", "5"}},
      {"SET('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i')", {"'a,i'", "''"}},
      {"GEOMETRY", {"ST_GeomFromText('LINESTRING(0 0, 1.5 2)')"}, kHex},
      {"JSON",
       {"'null'",
        "'{\"b\": [1, -70000, 5000000000, 18446744073709551615, true], \"aa\": "
        "{\"\\\\n\\\\u0001\\\\\"/\": \"é\"}}'",
        "'[3.0, 1e15, 1e14, 1e-15, 1e-16, 1234567890123456.8, -0.0, 1.5e300]'",
        "json_object('long', repeat('x', 70000), 'n', -70000, 'list', json_array(1, 2))"},
       "md5({})"},
  };
  if (is_mariadb) {
    all.insert(
        all.end(),
        {{"UUID",
          {"'11223344-5566-1788-99aa-bbccddee0000'", "'11223344-5566-7788-99aa-bbccddeeff00'"}},
         {"INET6", {"'::'", "'::ffff:1.2.3.4'", "'2001:db8::'"}},
         {"INET4", {"'10.0.0.0'"}},
         {"TEXT COMPRESSED", {"repeat('ab', 500)", "'short'", "''"}},
         {"VARCHAR(255) CHARACTER SET latin1 COMPRESSED", {"repeat('é', 255)"}}});
  }
  return all;
}

// The changes of a trail, and the rows of its loads.
std::vector<std::string> rows_in_trail(const Home& home, const std::string& table) {
  std::vector<std::string> rows;
  const trail::Name name{home.path() / "dirdat/aa"};
  trail::Reader reader{disk(), name, {trail::read_head(disk(), name).value().end.trail}};
  while (const std::optional<Record> record = reader.next()) {
    const auto* change = std::get_if<Change>(&*record);
    const auto* answer = std::get_if<Answer>(&*record);
    if (change != nullptr && change->table->name.name == table &&
        change->operation == Operation::insert)
      rows.emplace_back(change->after.bytes);
    if (answer != nullptr && answer->kind == Answer::Kind::rows &&
        answer->table->name.name == table)
      rows.emplace_back(answer->bytes);
  }
  return rows;
}

TEST_CASE_METHOD(MysqlScenario,
                 "every type arrives unchanged, and is the same bytes loaded as streamed") {
  const GlobalSetting source_zone{source_server, "time_zone", "'+05:30'"};
  const GlobalSetting target_zone{target_server, "time_zone", "'-08:00'"};
  const GlobalSetting metadata{source_server, "binlog_row_metadata", GENERATE("MINIMAL", "FULL")};
  std::vector<std::string> columns{"id INT"};
  std::vector<std::string> shown{"id"};
  std::vector<std::string> rows{"(1", "(2", "(3", "(4", "(5"};
  for (const auto& [type, values, how] : samples(is_mariadb())) {
    const std::string name = fmt::format("c{}", columns.size());
    columns.push_back(fmt::format("{} {}", name, type));
    shown.push_back(fmt::format(fmt::runtime(how), name));
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i] += ", " + (i < values.size() ? values[i] : "NULL");
  }
  pipeline.on_both(
      fmt::format("CREATE TABLE keyed ({0}, PRIMARY KEY (id)); CREATE TABLE keyless ({0})",
                  join(columns, ", ")));
  const auto require_equal = [&] {
    pipeline.wait_until_caught_up();
    for (const std::string& each : shown) {
      CAPTURE(each);
      for (const char* table : {"keyed", "keyless"}) {
        const std::string sql = fmt::format("SELECT id, {} FROM {} ORDER BY id", each, table);
        REQUIRE(target->query(sql) == source->query(sql));
      }
    }
  };
  pipeline.start();
  source->execute("SET sql_mode = 'STRICT_ALL_TABLES,ALLOW_INVALID_DATES'");
  for (const char* table : {"keyed", "keyless"})
    source->execute(fmt::format("INSERT INTO {} VALUES {})", table, join(rows, "), ")));
  require_equal();
  home.command("LOAD REPLICAT rep\nVERIFY REPLICAT rep");
  require_equal();

  std::vector<std::string> streamed = rows_in_trail(home, "keyed");
  REQUIRE(streamed.size() == rows.size() + 1);
  const std::string loaded = streamed.back();
  streamed.pop_back();
  const std::string whole = join(streamed, "");
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(whole, loaded).in1 - whole.begin());
  CHECK(whole.substr(same - std::min(same, 20UL), 60) ==
        loaded.substr(same - std::min(same, 20UL), 60));

  // Without a key, each value has to find its own row again.
  source->execute(
      "UPDATE keyed SET c1 = 5; UPDATE keyless SET id = -id; DELETE FROM keyless WHERE id = -2");
  require_equal();
}

TEST_CASE_METHOD(MysqlScenario, "keys in their stored forms find their rows") {
  pipeline.on_both(
      "CREATE TABLE t (b BINARY(4), u BIGINT UNSIGNED, e ENUM('2', '1'), bits BIT(64), d DATE, f "
      "FLOAT, l "
      "VARCHAR(5) CHARACTER SET latin1, n INT, PRIMARY KEY (b, u, e, bits, d, f, l));"
      "CREATE TABLE words (w VARCHAR(9) COLLATE utf8mb4_general_ci PRIMARY KEY); CREATE TABLE "
      "loose (w VARCHAR(9));"
      "SET sql_mode = ''; INSERT INTO words VALUES ('Kiwi'), ('fig'); INSERT INTO loose VALUES "
      "('a'), ('A'), ('A ');"
      "INSERT INTO t SELECT x'AB000000', 18446744073709551615 - n, '1', 18446744073709551615, "
      "'0000-00-00', 0.1, 'é', n "
      "FROM (SELECT 0 AS n UNION SELECT 1 UNION SELECT 2 UNION SELECT 3) AS ns");
  pipeline.start();
  source->execute(
      "BEGIN; UPDATE t SET n = n + 10 WHERE n < 2; DELETE FROM t WHERE n < 10; DELETE FROM words "
      "WHERE w = 'kiwi';"
      "INSERT INTO words VALUES ('kiwi '); UPDATE words SET w = 'FIG' WHERE w = 'fig'; DELETE FROM "
      "loose WHERE hex(w) = '4120'; COMMIT");
  CHECK(pipeline.difference({"t", "words", "loose"}) == kEqual);
}

TEST_CASE_METHOD(MysqlScenario, "a label or a text that the binlog cannot tell stops capture") {
  source->execute("CREATE TABLE t (e ENUM('a', '😀'), u VARCHAR(5) CHARACTER SET cp1250)");
  target->execute("CREATE TABLE t (e TEXT, u TEXT)");
  pipeline.start();
  {
    const GlobalSetting metadata{source_server, "binlog_row_metadata", "FULL"};
    source->execute("INSERT INTO t (e) VALUES ('😀')");
    CHECK(pipeline.difference({"t"}) == kEqual);
  }
  const bool is_label = GENERATE(true, false);
  source->execute(is_label ? "INSERT INTO t (e) VALUES ('😀')"
                           : "INSERT INTO t (u) VALUES (_cp1250 x'81')");
  CHECK_THAT(home.await_abend("ext"),
             Contains(is_label ? "binlog_row_metadata = FULL" : "has no exact form in Unicode"));
}

TEST_CASE_METHOD(MysqlScenario,
                 "binary JSON, whole or as a difference, reads as the server prints it") {
  if (is_mariadb()) return;  // its JSON is text
  source->execute("CREATE TABLE t (id INT PRIMARY KEY, other JSON, doc JSON)");
  target->execute("CREATE TABLE t (id INT PRIMARY KEY, other LONGTEXT, doc LONGTEXT)");
  pipeline.start();
  source->execute(
      "INSERT INTO t VALUES (1, NULL, json_object('p', CAST(2.50 AS DECIMAL(4,2)), 'd', curdate(), "
      "'f', 3e0, 'at', "
      "now(6), 'time', CAST('-10:00:01' AS TIME), 'bytes', CAST(repeat('ab', 40) AS BINARY), 'a "
      "b', json_array(1, 2, 3), "
      "'pad', repeat('x', 500))); SET binlog_row_value_options = PARTIAL_JSON");
  for (const char* edit :
       {"doc", "json_set(doc, '$.f', 4.5e0, '$.\"a b\"[last]', 'z')",
        "json_remove(doc, '$.d', '$.\"a b\"[0]')", "json_replace(doc, '$.pad', 'short')",
        "json_set(doc, '$.new', json_array(1), '$.\"a b\"[7]', 8)"}) {
    CAPTURE(edit);
    source->execute(fmt::format("UPDATE t SET doc = {}", edit));
    REQUIRE(pipeline.difference({"t"}) == kEqual);
  }
}

TEST_CASE_METHOD(MysqlScenario, "a MySQL target refuses what it would round, cut or make up") {
  const GlobalSetting lax{target_server, "sql_mode", "''"};
  PostgresPair postgres;
  const std::vector<std::array<const char*, 3>> cases{
      {"numeric", "DECIMAL(5,1)", "1.25"},
      {"numeric", "INT", "1.5"},
      {"numeric", "DECIMAL(9,2)", "'NaN'"},
      {"int", "TINYINT UNSIGNED", "-1"},
      {"float8", "FLOAT", "7.654321712345"},
      {"text", "INT", "'0012'"},
      {"text", "VARCHAR(3)", "'long'"},
      {"text", "VARCHAR(3)", "'ab   '"},
      {"text", "TEXT CHARACTER SET utf8mb3", "'😀'"},
      {"text", "ENUM('a')", "'A'"},
      {"text", "SET('a', 'b')", "'b,a'"},
      {"int", "YEAR", "70"},
      {"timestamp", "DATETIME", "'2030-01-02 03:04:05.5'"},
      {"timestamp", "DATE", "'2030-01-02 03:00'"},
      {"timestamptz", "DATETIME", "'infinity'"},
      {"interval", "TIME", "'1 day'"},
      {"bytea", "BINARY(4)", "'\\x01'"},
      {"int", "INT AUTO_INCREMENT UNIQUE", "NULL"}};
  for (std::size_t i = 0; i < cases.size(); ++i) {
    postgres.source.execute(fmt::format("CREATE TABLE t{} (v {})", i, cases[i][0]));
    target->execute(fmt::format("CREATE TABLE t{} (v {})", i, cases[i][1]));
  }
  Pipeline mixed{postgres.source,
                 *target,
                 {.maps = "REPERROR (DEFAULT, DISCARD)\nMAP public.*, TARGET app.*;"}};
  mixed.start();
  for (std::size_t i = 0; i < cases.size(); ++i)
    postgres.source.execute(fmt::format("INSERT INTO t{} VALUES ({})", i, cases[i][2]));
  mixed.wait_until_caught_up();
  for (std::size_t i = 0; i < cases.size(); ++i) {
    CAPTURE(cases[i]);
    CHECK(target->rows(fmt::format("t{}", i)).empty());
  }
  CHECK(occurrences(read_text(mixed.source_home().path() / "dirrpt/REP.dsc"), "Discarded insert") ==
        cases.size());
}

TEST_CASE_METHOD(
    MysqlScenario,
    "PostgreSQL's tables get columns that hold their values and tell their keys apart") {
  PostgresPair postgres;
  postgres.source.execute(R"(
    CREATE TABLE words (w text PRIMARY KEY, c char(3), note text DEFAULT 'a\b''c');
    CREATE TABLE t (id serial PRIMARY KEY, b boolean DEFAULT true, n numeric, m numeric(6,2), r real, d float8, by bytea,
                    day date, tm time, at timestamp DEFAULT now(), ins timestamptz, iv interval, u uuid, j jsonb, list int[]);
    INSERT INTO words VALUES ('a', 'x'), ('A', ''), ('a ', NULL))");
  const std::string row =
      "INSERT INTO t VALUES ({}, false, 1e-30, 1.5, 7.6543217, 1e300, '\\x0027', '2030-01-02', "
      "'03:04:05.25', "
      "'2030-01-02 03:04:05.000001', '2099-01-02 03:00+01', '1 mon', "
      "'11223344-5566-1788-99aa-bbccddee0000', '[1.50]', '{{1}}')";
  postgres.source.execute(fmt::format(fmt::runtime(row), 0));
  REQUIRE_THAT(home.trailspan({"replicate", postgres.source.url(), target->url()}).output,
               Contains("The target is live"));
  postgres.source.execute(fmt::format(fmt::runtime(row), 7) + "; DELETE FROM words WHERE w = 'A'");
  home.command("WAIT rep\nVERIFY REPLICAT rep");
  const std::string values =
      "|0|0.000000000000000000000000000001|1.50|7.65432|1e300|0027|2030-01-02|03:04:05.250000|2030-"
      "01-02 "
      "03:04:05.000001|2099-01-02 02:00:00.000000|1 "
      "mon|11223344-5566-1788-99aa-bbccddee0000|[1.50]|{1}";
  CHECK(target->query(
            "SELECT id, b, n, m, r, d, hex(`by`), day, tm, at, ins, iv, u, j, list FROM t") ==
        Rows{"0" + values, "7" + values});
  CHECK(target->rows("words") == Rows{"a |<null>|a\\b'c", "a|x|a\\b'c"});
  CHECK(target->query("INSERT INTO t () VALUES (); SELECT id, b, at IS NULL FROM t WHERE id > 7") ==
        Rows{"8|1|0"});
  CHECK(target->value("INSERT INTO words (w) VALUES ('b'); SELECT note FROM words WHERE w = 'b'") ==
        "a\\b'c");
}

TEST_CASE_METHOD(MysqlScenario,
                 "MySQL's own types reach PostgreSQL and SQLite, and a zero date stops") {
  PostgresPair postgres;
  SqliteDatabase sqlite;
  const bool is_postgres = GENERATE(true, false);
  Database& other = is_postgres ? static_cast<Database&>(postgres.target) : sqlite;
  source->execute(
      "CREATE TABLE t (id BIGINT UNSIGNED PRIMARY KEY, u INT UNSIGNED, tm TIME(2), e ENUM('a', "
      "'b') DEFAULT 'b', s SET('a', "
      "'b'), bits BIT(3), y YEAR, at TIMESTAMP NULL, l VARCHAR(3) CHARACTER SET latin1, j JSON, d "
      "DATE)");
  const std::string row =
      "INSERT INTO t VALUES (1844674407370955161{}, 4294967295, '-700:00:00.25', 'a', 'a,b', 5, "
      "2030, '2030-10-27 01:30:00', "
      "_latin1 x'80', '[1]', {})";
  source->execute(fmt::format(fmt::runtime(row), 4, "NULL"));
  REQUIRE_THAT(home.trailspan({"replicate", source->url(), other.url()}).output,
               Contains("The target is live"));
  source->execute(fmt::format(fmt::runtime(row), 5, "NULL"));
  home.command("WAIT rep\nVERIFY REPLICAT rep");
  const std::string values =
      "|4294967295|-700:00:00.25|a|a,b|5|2030|2030-10-27 01:30:00+00|€|[1]|<null>";
  CHECK(other.rows("t") == Rows{"18446744073709551614" + values, "18446744073709551615" + values});

  source->execute("SET sql_mode = ''; " + fmt::format(fmt::runtime(row), 3, "'0000-00-00'"));
  if (is_postgres) {
    CHECK_THAT(home.await_abend("rep"), Contains("column d cannot hold") && Contains("0000-00-00"));
    home.write_parameters(
        "rep",
        fmt::format("REPLICAT rep\nTARGETDB {}\nMAP app.t, TARGET public.t, COLMAP (USEDEFAULTS, "
                    "d = @IF(@STREQ(d, '0000-00-00'), @COLSTAT(NULL), d));",
                    other.url()));
    home.command("START rep");
  }
  home.command("WAIT rep");
  CHECK(other.query("SELECT d FROM t ORDER BY id").at(0) ==
        (is_postgres ? "<null>" : "0000-00-00"));
  CHECK(home.trailspan({"remove"}).status == 0);
}

}  // namespace
}  // namespace trailspan::test
// NOLINTEND(bugprone-suspicious-missing-comma)
