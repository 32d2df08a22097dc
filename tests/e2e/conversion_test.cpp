// The type table of docs/types.md: a value crosses between engines exactly, or stops replicat.
#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {
namespace {

struct Crossing {
  const char* from;
  const char* value;
  const char* to;
  const char* arrives = nullptr;  // null if it must be refused
};

void check_crossings(const std::string& from, const std::string& to,
                     std::span<const Crossing> crossings, const std::string& beside = {}) {
  const auto source = create_database(from, Side::source);
  const auto target = create_database(to, Side::target);
  Pipeline pipeline{*source, *target};
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    source->execute(
        fmt::format("CREATE TABLE t{} (id INTEGER PRIMARY KEY, v {})", i, crossings[i].from));
    target->execute(
        fmt::format("CREATE TABLE t{} (id INTEGER PRIMARY KEY, v {})", i, crossings[i].to));
  }
  source->execute("CREATE TABLE beside (v " + (beside.empty() ? "INTEGER" : beside) + ")");
  target->execute("CREATE TABLE beside (v TEXT)");
  pipeline.start();
  source->execute("INSERT INTO beside VALUES (NULL)");

  Home& home = pipeline.source_home();
  for (std::size_t i = 0; i < crossings.size(); ++i) {
    const auto& [from_type, value, to_type, arrives] = crossings[i];
    CAPTURE(from_type, value, to_type);
    source->execute(fmt::format("INSERT INTO t{} VALUES (1, {})", i, value));
    if (arrives != nullptr) {
      pipeline.wait_until_caught_up();
      CHECK(target->value(fmt::format("SELECT {} FROM t{}", to == "sqlite" ? "quote(v)" : "v",
                                      i)) == arrives);
      continue;
    }
    CHECK_THAT(home.await_abend("rep"), Contains("cannot insert row (id = 1) of") &&
                                            Contains(fmt::format(".t{},", i)) &&
                                            Contains("column v cannot hold"));
    home.write_parameters(
        "rep", read_text(home.path() / "dirprm/rep.prm") + fmt::format("MAPEXCLUDE *.t{}\n", i));
    home.command("START rep");
  }
}

TEST_CASE("from PostgreSQL to SQLite") {
  constexpr auto kCrossings = std::to_array<Crossing>({
      {"bool", "true", "BOOLEAN", "1"},
      {"int8", "-9223372036854775808", "INTEGER", "-9223372036854775808"},
      {"int8", "9007199254740993", "REAL"},
      {"float4", "0.1", "REAL", "0.1"},
      {"float8", "0.30000000000000004", "TEXT", "'0.30000000000000004'"},
      {"float8", "'-Infinity'", "REAL", "-Inf"},
      {"float8", "'NaN'", "REAL"},
      {"numeric(10,2)", "1.90", "NUMERIC(10,2)", "1.9"},
      {"numeric", "120.00", "DECIMAL", "120"},
      {"numeric", "-0.000012300", "TEXT", "'-0.000012300'"},
      {"numeric", "12345678901234567890.5", "NUMERIC"},
      {"numeric", "'NaN'", "NUMERIC"},
      {"text", "'größe'", "TEXT", "'größe'"},
      {"text", "'12'", "INTEGER", "12"},
      {"text", "'0012'", "INTEGER"},
      {"text", "'1e3'", "STRING"},
      {"bytea", R"('\x00ff')", "BLOB", "X'00FF'"},
      {"bytea", "''", "BLOB", "X''"},
      {"date", "'0044-03-15 BC'", "DATE", "'0044-03-15 BC'"},
      {"date", "'5874897-12-31'", "DATE", "'5874897-12-31'"},
      {"time", "'24:00'", "TIME", "'24:00:00'"},
      {"timestamp", "'1969-12-31 23:59:50.250'", "DATETIME", "'1969-12-31 23:59:50.25'"},
      {"timestamp", "'-infinity'", "DATETIME", "'-infinity'"},
      {"timestamptz", "'2031-10-26 02:30+02'", "DATETIME", "'2031-10-26 00:30:00+00'"},
      {"interval", "'-14 months 1 day -00:00:00.25'", "TEXT",
       "'-1 years -2 mons +1 day -00:00:00.25'"},
      {"interval", "'0'", "TEXT", "'00:00:00'"},
      {"uuid", "'A0EEBC99-9c0b-4ef8-bb6d-6bb9bd380a11'", "TEXT",
       "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
      {"jsonb", R"('{"a":2.50}')", "TEXT", R"('{"a": 2.50}')"},
  });
  // An array beside them makes every value travel as text, which must not change the outcome.
  check_crossings("postgres", "sqlite", kCrossings, GENERATE("", "int[]"));
}

TEST_CASE("from SQLite to PostgreSQL") {
  constexpr auto kCrossings = std::to_array<Crossing>({
      {"INTEGER", "5", "int2", "5"},
      {"INTEGER", "70000", "int2"},
      {"INTEGER", "'five'", "int4"},
      {"INTEGER", "5.5", "int4"},
      {"INTEGER", "x'05'", "int4"},
      {"INTEGER", "9007199254740993", "float8"},
      {"INTEGER", "1", "bool", "t"},
      {"INTEGER", "2", "bool"},
      {"", "5", "text", "5"},
      {"REAL", "0.1 + 0.2", "float8", "0.30000000000000004"},
      {"REAL", "1e999", "float8", "Infinity"},
      {"REAL", "0.1 + 0.2", "float4"},
      {"NUMERIC(10,2)", "1.98", "numeric(10,2)", "1.98"},
      {"NUMERIC(10,2)", "1.985", "numeric(10,2)"},
      {"TEXT", "'12345678901234567890.50'", "numeric", "12345678901234567890.50"},
      {"TEXT", "'0012'", "int4"},
      {"TEXT", "'größe'", "varchar(5)", "größe"},
      {"TEXT", "'größer'", "varchar(5)"},
      {"TEXT", "CAST(x'610062' AS TEXT)", "text"},
      {"TEXT", "CAST(x'ff' AS TEXT)", "text"},
      {"TEXT", "'abc'", "bytea"},
      {"BLOB", "x'00ff'", "bytea", R"(\x00ff)"},
      {"BLOB", "x'61'", "text"},
      {"DATETIME", "'2030-01-02T03:04:05.5'", "timestamp", "2030-01-02 03:04:05.5"},
      {"DATETIME", "'2030-01-02 03:04:05+02:00'", "timestamptz", "2030-01-02 01:04:05+00"},
      {"DATETIME", "'2030-01-02 03:04:05+02:00'", "timestamp"},
      {"DATETIME", "'2030-01-02 03:04:05.1234567'", "timestamp"},
      {"DATETIME", "'2030-01-02 00:00:00'", "date", "2030-01-02"},
      {"DATETIME", "'2030-01-02 03:04:05'", "date"},
      {"DATETIME", "'2030-02-30'", "date"},
      {"DATETIME", "'now'", "timestamp"},
      {"DATETIME", "1893456000", "timestamp"},
      {"TEXT", "'03:04'", "time", "03:04:00"},
      {"TEXT", "'{1,2}'", "int[]", "{1,2}"},
      {"TEXT", "'{'", "jsonb"},
  });
  check_crossings("sqlite", "postgres", kCrossings);
}

}  // namespace
}  // namespace trailspan::test
