// The Ddl record, and the SQL that it carries.
#include "common/base/sql_words.h"
#include "common/model/ddl.h"
#include "engines/postgres/sql_names.h"
#include "tests/support/checks.h"

namespace trailspan::test {
namespace {

Ddl sample() {
  const DdlStep step{"DROP INDEX s.i", DdlStep::Need::if_present, 88, "index i", "INDEX", "i",
                     DdlAction::drop};
  return {"postgresql",
          {"s"},
          {{.type = "TABLE",
            .before = DdlPlace{{"s", "a"}, TableName{"s", "root"}, "outline", false},
            .after = DdlPlace{{"s", "b"}},
            .steps = {step},
            .is_rewritten = true}}};
}

TEST_CASE("a DDL record keeps its bytes, and every damaged one is refused") {
  using namespace std::string_literals;
  const std::string bytes =
      "\12postgresql\1\1s\1\5TABLE\0\1\1s\1a\1\1s\4root\7outline\0\1\1s\1b\0\0\1"
      "\1\16DROP INDEX s.i\2X\7index i\5INDEX\1i\3\0\1\0\0"s;
  CHECK(sample().encode() == bytes);
  CHECK(Ddl::decode(bytes).encode() == bytes);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    CHECK_THROWS(Ddl::decode(bytes.substr(0, size)));

  Ddl forged = sample();
  forged.objects.front().arguments = "; DROP TABLE t";
  CHECK_THROWS_WITH(Ddl::decode(forged.encode()), Contains("a table has arguments"));
}

TEST_CASE("only names are translated, and never a text or a function's body") {
  const NameMap map = [](const TableName& name) -> std::optional<TableName> {
    if (name.schema != "s") return std::nullopt;
    return TableName{"d'\"", name.name == "t" ? "u" : name.name};
  };
  const auto translate = [&](std::string_view sql) { return postgres::translate_names(sql, map); };
  CHECK(translate("SELECT t.s, 's.t' FROM s.t") == R"(SELECT "u".s, 's.t' FROM "d'"""."u")");
  CHECK(translate("OWNED BY s.x.s") == R"(OWNED BY "d'"""."x".s)");
  CHECK(translate("nextval('s.q'::regclass)") == R"(nextval('"d''"""."q"'::regclass))");
  CHECK(translate("AS $f$ s.t $$ ' $f$ || $1") == "AS $f$ s.t $$ ' $f$ || $1");
}

TEST_CASE("SQL that ends inside a quote or a comment is still cut into words") {
  for (const std::string sql : {"'a''", "\"", "[a", "/* a", "-- a", "$a", "$a$ b"}) {
    for (const SqlQuotes quotes : {SqlQuotes::dollars, SqlQuotes::brackets}) {
      std::string joined;
      for (const SqlWord& word : split_sql(sql, quotes)) joined += word.text;
      CHECK(joined == sql);
    }
  }
}

}  // namespace
}  // namespace trailspan::test
