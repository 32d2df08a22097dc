// The messages, field by field. What is expected is what Debezium's manual gives for its
// connectors.
#include "tests/e2e/kafka_scenario.h"
#include "tests/support/mysql.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

namespace json = boost::json;

struct Typed {
  std::string declared;
  std::string literal;
  std::string schema;  // its type, and any name and parameters
  std::string value;
};

std::string shown(const json::value& message, const char* pointer) {
  return json::serialize(message.at_pointer(pointer));
}

struct Envelopes : KafkaScenario {
  // Each value once loaded and once streamed, and a row of NULLs.
  void check_types(Database& database, const std::vector<Typed>& types) {
    std::string columns;
    std::string values;
    for (std::size_t i = 0; i < types.size(); ++i) {
      columns += fmt::format(", c{} {}", i, types[i].declared);
      values += ", " + types[i].literal;
    }
    database.execute(fmt::format(
        "CREATE TABLE t (id INTEGER PRIMARY KEY{}); INSERT INTO t VALUES (1{})", columns, values));
    replicate(database);
    database.execute(
        fmt::format("INSERT INTO t VALUES (2{}); INSERT INTO t (id) VALUES (3)", values));
    const std::vector<KafkaMessage> all = messages(database.schema() + ".t");
    REQUIRE(all.size() == 3);
    for (const KafkaMessage& message : all) {
      const json::value parsed = json::parse(message.value);
      for (std::size_t i = 0; i < types.size(); ++i) {
        CAPTURE(types[i].declared, types[i].literal);
        const json::object& field =
            parsed.at_pointer("/schema/fields/1/fields").at(i + 1).as_object();
        std::string schema{field.at("type").as_string()};
        if (field.contains("name")) schema += " " + std::string{field.at("name").as_string()};
        if (field.contains("parameters")) schema += " " + json::serialize(field.at("parameters"));
        if (field.contains("items"))
          schema += " of " + std::string{field.at("items").at("type").as_string()};
        CHECK(schema == types[i].schema);
        CHECK(parsed.at_pointer("/payload/after").at(fmt::format("c{}", i)) ==
              json::parse(&message == &all.back() ? "null" : types[i].value));
      }
    }
  }
};

const std::string kDecimal = "bytes org.apache.kafka.connect.data.Decimal ";

TEST_CASE_METHOD(Envelopes, "PostgreSQL's types are encoded as Debezium's connector does") {
  source.execute(
      "CREATE TYPE mood AS ENUM ('sad'); CREATE EXTENSION hstore; CREATE EXTENSION ltree");
  const std::string cents = kDecimal + R"({"scale":"2","connect.decimal.precision":"10"})";
  std::vector<Typed> types{
      {"boolean", "true", "boolean", "true"},
      {"smallint", "-32768", "int16", "-32768"},
      {"integer", "7", "int32", "7"},
      {"bigint", "9223372036854775807", "int64", "9223372036854775807"},
      {"real", "1.5", "float", "1.5"},
      {"float8", "-2.5e-9", "double", "-2.5e-9"},
      {"float8", "'NaN'", "double", R"("NaN")"},
      {"real", "'-Infinity'", "float", R"("-Infinity")"},
      {"char(3)", "'a'", "string", R"("a  ")"},
      {"text", R"(E'"\\\n\001é😀')", "string", R"("\"\\\n\u0001é😀")"},
      {"bytea", R"('\x00ff10')", "bytes", R"("AP8Q")"},
      {"mood", "'sad'", "string", R"("sad")"},
      {"jsonb", R"('{"a":1}')", "string io.debezium.data.Json", R"("{\"a\": 1}")"},
      {"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "string io.debezium.data.Uuid",
       R"("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")"},
      {"numeric(10,2)", "12.34", cents, R"("BNI=")"},
      {"numeric(10,2)", "1.28", cents, R"("AIA=")"},
      {"numeric(10,2)", "-1.28", cents, R"("gA==")"},
      {"numeric(10,2)", "-1.29", cents, R"("/38=")"},
      {"numeric(10,2)", "0", cents, R"("AA==")"},
      {"numeric", "18446744073709551.616", "struct io.debezium.data.VariableScaleDecimal",
       R"({"scale":3,"value":"AQAAAAAAAAAA"})"},
      {"date", "'1969-12-31'", "int32 io.debezium.time.Date", "-1"},
      {"date", "'0001-01-01 BC'", "int32 io.debezium.time.Date", "-719528"},
      {"time(3)", "'00:00:01.5'", "int32 io.debezium.time.Time", "1500"},
      {"time", "'23:59:59.000001'", "int64 io.debezium.time.MicroTime", "86399000001"},
      {"timestamp(3)", "'2018-06-20 15:13:16.945'", "int64 io.debezium.time.Timestamp",
       "1529507596945"},
      {"timestamp", "'2018-06-20 15:13:16.945104'", "int64 io.debezium.time.MicroTimestamp",
       "1529507596945104"},
      {"timestamp", "'infinity'", "int64 io.debezium.time.MicroTimestamp", "9223372036825200000"},
      {"timestamp(1)", "'-infinity'", "int64 io.debezium.time.Timestamp", "-9223372036832400000"},
      {"timestamptz", "'2018-06-20 15:13:16.9+02'", "string io.debezium.time.ZonedTimestamp",
       R"("2018-06-20T13:13:16.9Z")"},
      {"interval", "'1 year 2 months -3 days 04:05:06.78'", "int64 io.debezium.time.MicroDuration",
       "36572706780000"}};
  // With any of these, the source sends all values as text.
  if (GENERATE(false, true)) {
    types.insert(
        types.end(),
        {{"timetz", "'01:00:00+02'", "string io.debezium.time.ZonedTime", R"("23:00:00Z")"},
         {"oid", "4000000000", "int64", "4000000000"},
         {"bit(1)", "B'1'", "boolean", "true"},
         {"bit(10)", "B'1000000010'", R"(bytes io.debezium.data.Bits {"length":"10"})",
          R"("AgI=")"},
         {"varbit", "B'101'", R"(bytes io.debezium.data.Bits {"length":"2147483647"})",
          R"("BQ==")"},
         {"money", "'-1234.56'", kDecimal + R"({"scale":"2","connect.decimal.precision":"19"})",
          R"("/h3A")"},
         {"xml", "'<a/>'", "string io.debezium.data.Xml", R"("<a/>")"},
         {"ltree", "'a.b'", "string io.debezium.data.Ltree", R"("a.b")"},
         {"hstore", "'a=>1, bb=>NULL'", "string io.debezium.data.Json",
          R"("{\"a\":\"1\",\"bb\":null}")"},
         {"point", "'(1.5,-2.5)'", "struct io.debezium.data.geometry.Point",
          R"({"x":1.5,"y":-2.5})"},
         {"inet", "'10.0.0.1/8'", "string", R"("10.0.0.1/8")"},
         {"int4range", "'[1,3]'", "string", R"x("[1,4)")x"},
         {"int[]", "'{1,NULL,-3}'", "array of int32", "[1,null,-3]"},
         {"text[]", R"(ARRAY['a,"b"', 'NULL', '['])", "array of string",
          R"(["a,\"b\"","NULL","["])"},
         {"date[]", "'{}'", "array of int32", "[]"},
         {"numeric(10,2)[]", "'{12.34}'", "array of bytes", R"(["BNI="])"},
         {"timestamptz[]", "'{2018-06-20}'", "array of string", R"(["2018-06-20T00:00:00Z"])"}});
  }
  check_types(source, types);
}

TEST_CASE_METHOD(Envelopes, "so are those of MariaDB, and of SQLite by their declarations") {
  if (GENERATE(false, true)) {
    SqliteDatabase file{""};
    return check_types(file, {{"BIGINT", "-5", "int64", "-5"},
                              {"REAL", "1.5", "double", "1.5"},
                              {"BOOLEAN", "0", "boolean", "false"},
                              {"BLOB", "x'00ff10'", "bytes", R"("AP8Q")"},
                              {"TEXT", "'é'", "string", R"("é")"},
                              {"NUMERIC", "1.25", "string", R"("1.25")"}});
  }
  check_types(
      *shared_source_server("mariadb").create_database(),
      {{"TINYINT", "-1", "int16", "-1"},
       {"INT UNSIGNED", "4000000000", "int64", "4000000000"},
       {"DECIMAL(10,2)", "12.34", kDecimal + R"({"scale":"2","connect.decimal.precision":"10"})",
        R"("BNI=")"},
       {"BIT(10)", "514", R"(bytes io.debezium.data.Bits {"length":"10"})", R"("AgI=")"},
       {"DATETIME", "'2018-06-20 06:37:03'", "int64 io.debezium.time.Timestamp", "1529476623000"},
       {"DATETIME(6)", "'2018-06-20 06:37:03.5'", "int64 io.debezium.time.MicroTimestamp",
        "1529476623500000"},
       {"TIMESTAMP NULL", "'2018-06-20 13:37:03'", "string io.debezium.time.ZonedTimestamp",
        R"("2018-06-20T13:37:03Z")"},
       {"TIME", "'-100:00:01'", "int64 io.debezium.time.MicroTime", "-360001000000"},
       {"VARBINARY(9)", "x'00ff10'", "bytes", R"("AP8Q")"}});
}

TEST_CASE_METHOD(Envelopes,
                 "a key and a value have their schemas, and say where the change is from") {
  source.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
  replicate(source);
  const auto began = wall_clock().time_since_epoch() / 1ms;
  const std::string id = source.value("INSERT INTO t VALUES (1, 'a') RETURNING xmin");
  const KafkaMessage message = messages("public.t").at(0);
  const std::string topic = kafka.topic("public.t");
  CHECK(
      message.key ==
      R"({"schema":{"type":"struct","fields":[{"type":"int32","optional":false,"field":"id"}],"optional":false,"name":")" +
          topic + R"(.Key"},"payload":{"id":1}})");
  const json::value value = json::parse(message.value);
  CHECK(shown(value, "/schema/name") == '"' + topic + ".Envelope\"");
  CHECK(shown(value, "/schema/fields/0/name") == '"' + topic + ".Value\"");
  CHECK(shown(value, "/schema/fields/2/name") == R"("io.debezium.connector.postgresql.Source")");
  for (const auto& [schema, payload] :
       {std::pair{"/schema/fields", "/payload"}, {"/schema/fields/2/fields", "/payload/source"}}) {
    json::array described;
    json::array present;
    for (const json::value& each : value.at_pointer(schema).as_array())
      described.push_back(each.at("field"));
    for (const auto& each : value.at_pointer(payload).as_object()) present.emplace_back(each.key());
    CHECK(described == present);
  }
  for (const auto& [pointer, expected] : {std::pair{"/payload/op", R"("c")"},
                                          {"/payload/before", "null"},
                                          {"/payload/after", R"({"id":1,"v":"a"})"},
                                          {"/payload/source/schema", R"("public")"},
                                          {"/payload/source/table", R"("t")"},
                                          {"/payload/source/snapshot", R"("false")"},
                                          {"/payload/source/txId", id.c_str()}})
    CHECK(shown(value, pointer) == expected);
  const json::value& origin = value.at_pointer("/payload/source");
  CHECK(json::serialize(origin.at("lsn")) ==
        source.value(
            fmt::format("SELECT '{}'::pg_lsn - '0/0'", origin.at("csn").as_string().c_str())));
  CHECK(origin.at("ts_ms").as_int64() >= began);
  CHECK(value.at_pointer("/payload/ts_ms").as_int64() >= origin.at("ts_ms").as_int64());
}

TEST_CASE_METHOD(Envelopes,
                 "each operation has its messages, and a value that was not sent is never NULL") {
  source.execute(
      "CREATE TABLE t (id int PRIMARY KEY, n numeric, big text); ALTER TABLE t ALTER big SET "
      "STORAGE EXTERNAL;"
      "INSERT INTO t VALUES (1, 1.50, repeat('x', 3000))");
  replicate(source, "schemas.enable=false&decimal.handling.mode=string");
  source.execute("UPDATE t SET n = NULL; UPDATE t SET id = 2; DELETE FROM t; TRUNCATE t");
  Rows seen;
  for (const KafkaMessage& each : messages("public.t")) {
    const json::value value = json::parse(each.value == "NULL" ? "null" : each.value);
    seen.push_back(value.is_null() ? each.key + " tombstone"
                                   : fmt::format("{} {} {} {:.60} {}", each.key,
                                                 shown(value, "/op"), shown(value, "/before"),
                                                 shown(value, "/after"), each.headers));
  }
  CHECK(seen.front() == R"(NULL "t" null null )");
  std::erase(seen, std::string{seen.front()});
  CHECK(
      seen ==
      Rows{
          R"({"id":1} "r" null {"id":1,"n":"1.50","big":")" + std::string(34, 'x') + " ",
          R"({"id":1} "u" null {"id":1,"n":null,"big":"__debezium_unavailable_value"} )",
          R"({"id":1} "d" {"id":1} null __debezium.newkey={"id":2})", R"({"id":1} tombstone)",
          R"({"id":2} "c" null {"id":2,"n":null,"big":"__debezium_unavailable_value"} __debezium.oldkey={"id":1})",
          R"({"id":2} "d" {"id":2} null )", R"({"id":2} tombstone)"});
}

TEST_CASE_METHOD(Envelopes, "a value that has no encoding stops the replicat, and is named") {
  const auto [declared, literal] =
      GENERATE(std::pair{"numeric(5,2)", "NaN"}, std::pair{"int[]", "{{1}}"});
  source.execute(fmt::format("CREATE TABLE t (id int PRIMARY KEY, odd {})", declared));
  replicate(source);
  source.execute(fmt::format("INSERT INTO t VALUES (4, '{}')", literal));
  CHECK_THAT(home.await_abend("rep"), Contains("(id = 4)") && Contains("column odd cannot hold"));
}

}  // namespace
}  // namespace trailspan::test
