// Every operator and function, by way of a COLMAP of one column.
#include <cstdlib>

#include "common/base/text.h"
#include "common/expression/functions.h"
#include "common/model/dynamic.h"
#include "tests/support/checks.h"
#include "tests/support/mapped_table.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

const Table kTable = make_table({{"id", ValueType::int32},
                                 {"price", ValueType::decimal},
                                 {"name", ValueType::text},
                                 {"at", ValueType::timestamp},
                                 {"paid", ValueType::boolean},
                                 {"none", ValueType::int32},
                                 {"unsent", ValueType::int32},
                                 {"Odd Name", ValueType::bytes}});
constexpr std::string_view kRow = R"(7|12.50|Größe|2030-01-02 03:04:05.25|t|NULL|?|\x00ff)";

params::Settings parse(const std::string& expression) {
  return parse_table_statements(fmt::format("TABLE s.t, COLMAP (x =\n{});", expression));
}

std::string result(const std::string& expression, const Change& change,
                   const expression::Occasion& occasion = {}) {
  const params::Settings settings = parse(expression);
  mapping::Mapper mapper{settings.tables.included.at(0), *change.table};
  return spell_row(mapper.output(), mapper.map(change, occasion).front().after);
}

std::string result(const std::string& expression) {
  return result(expression, {.table = &kTable, .after = {encode_cells(kRow)}});
}

void check_results(const Cases& cases) {
  for (const auto& [expression, expected] : cases) {
    CAPTURE(expression);
    CHECK(result(expression) == expected);
  }
}

TEST_CASE("expression: arithmetic is exact, and binds as usual") {
  check_results({
      {"1+2*3-4", "3"},
      {"(1+2)*-3", "-9"},
      {"id - -1 - 2", "6"},
      {"0.1 + 0.2", "0.3"},
      {"@COMPUTE(price * 1.19)", "14.875"},
      {"@STRCAT(price * 2)", "25.00"},
      {"id / 2", "3.5"},
      {"1 / 1024", "0.0009765625"},
      {"-2 / 3", "-0.66666666666666666667"},
      {"1 / -0.08", "-12.5"},
      {R"(id \ 4)", "3"},
      {R"(-id\4)", "-3"},
      {R"(price \ -3)", "0.5"},
      {"1e3 + 25E-1", "1002.5"},
      {"9223372036854775807 + 1 - 2", "9223372036854775806"},
      {"-9223372036854775807 - 1", "-9223372036854775808"},
      {"9223372036854775807 * 1.0 * 9223372036854775807", "85070591730234615847396907784232501249"},
      {"0.000000000000000000000000000001 + 010", "10.000000000000000000000000000001"},
      {R"(100000000000000000000007 \ 10)", "7"},
      {"@ROUND(price)", "13"},
      {"@ROUND(-2.345, 2)", "-2.35"},
      {"@STRCAT(@ROUND(id, 2))", "7.00"},
      {"@STRCAT(-0.05)", "-0.05"},
      {"id + none", "NULL"},
      {"none * unsent", "?"},
  });
}

TEST_CASE("expression: logic has a third truth for NULL, and a fourth for what was not sent") {
  check_results({
      {"id>5", "1"},
      {"id<=6", "0"},
      {"id>=7 and id<>8 AND id != 9", "1"},
      {"price=12.5", "1"},
      {"100000000000000000000 > 99999999999999999999.9", "1"},
      {"name='Größe'", "1"},
      {"name<'Gr a'", "0"},
      {"at > '2030-01-02'", "1"},
      {R"("Odd Name" = '\x00ff')", "1"},
      {"paid", "t"},
      {"NOT paid OR NOT id = 7", "0"},
      {"1 OR 0 AND 0", "1"},
      {"none > 1", "NULL"},
      {"NOT none", "NULL"},
      {"none > 1 OR id = 7", "1"},
      {"none > 1 AND id = 7", "NULL"},
      {"unsent > 1 AND id = 8", "0"},
      {"unsent > 1 OR none > 1", "?"},
      {"id = 7 OR 1 / 0 = 1", "1"},
      {"none = @NULL", "1"},
      {"@NULL <> id", "1"},
      {"unsent = @NULL", "?"},
      {"none = @PRESENT", "1"},
      {"unsent = @PRESENT AND unsent <> @NULL", "0"},
      {"unsent = @ABSENT", "1"},
      {"id <> @ABSENT", "1"},
  });
}

TEST_CASE("expression: a choice computes only what it chooses") {
  check_results({
      {"@IF(id > 5, 'big', 1 / 0)", "big"},
      {"@if (id > 9, 1, price)", "12.5"},
      {"@IF(none > 1, 'a', 'b')", "NULL"},
      {"@IF(unsent > 1, 'a', 'b')", "?"},
      {"@CASE(id, 6, 'six', 7.0, 'seven')", "seven"},
      {"@CASE(name, 'a', 1, 0)", "0"},
      {"@CASE(name, 'a', 1)", "NULL"},
      {"@CASE(none, 1, 'a', 'b')", "NULL"},
      {"@CASE(unsent, 1, 'a', 'b')", "?"},
      {"@EVAL(id > 9, 'a', id > 5, 'b', 'c')", "b"},
      {"@EVAL(id > 9, 'a', 'c')", "c"},
      {"@EVAL(id > 9, 'a')", "NULL"},
      {"@VALONEOF(id, 1, 7)", "1"},
      {"@VALONEOF(name, 'a', 'b')", "0"},
      {"@VALONEOF(none, 1)", "NULL"},
      {"@COLTEST(id, PRESENT)", "1"},
      {"@COLTEST(id, NULL, MISSING, INVALID)", "0"},
      {"@COLTEST(none, PRESENT)", "0"},
      {"@COLTEST(none, null)", "1"},
      {"@COLTEST(unsent, NULL, MISSING)", "1"},
      {"@COLTEST(unsent, NULL)", "?"},
      {"@COLSTAT(NULL)", "NULL"},
      {"@IF(paid, @COLSTAT(MISSING), 1)", "?"},
      {"@IF(@COLTEST(none, NULL), 0, none)", "0"},
  });
}

TEST_CASE("expression: texts are taken by their characters") {
  check_results({
      {"@STRCAT(name, ' isn''t ', id)", "Größe isn't 7"},
      {"@STRNCAT(name, 3, 'abc', 9, 'x', 0)", "Gröabc"},
      {"@STRCMP('a', 'b')", "-1"},
      {"@STRCMP(10, 9)", "-1"},
      {"@STRCMP('b', 'ab')", "1"},
      {"@STRNCMP(name, 'Gröx', 3)", "0"},
      {"@STREQ(name, 'größe')", "0"},
      {"@STREQ(id, '7')", "1"},
      {"@STREXT(name, 3, 4)", "öß"},
      {"@STREXT(name, -5, 99)", "Größe"},
      {"@STREXT(name, 4, 2)", ""},
      {"@STRFIND(name, 'e')", "5"},
      {"@STRFIND('öaöa', 'ö', 2)", "3"},
      {"@STRFIND(name, 'G', 2)", "0"},
      {"@STRLEN(name)", "5"},
      {"@STRLTRIM('  a ')", "a "},
      {"@STRRTRIM(' a  ')", " a"},
      {"@STRTRIM('   ')", ""},
      {"@STRSUB('abcab', 'ab', 'b', 'b', 'x', '', 'y', 'c', '')", "bb"},
      {"@STRUP('abc1')", "ABC1"},
      {"@NUMSTR(' 0012.50 ') + 1", "13.5"},
      {"@STRNUM(price, LEFT)", "12.50"},
      {"@STRNUM(id, LEFTSPACE, 3)", "7  "},
      {"@STRNUM(-id, RIGHT, 4)", "  -7"},
      {"@STRNUM(-id, RIGHTZERO, 4)", "-007"},
      {"@STRNUM(id, RIGHTZERO, 1)", "7"},
  });
}

TEST_CASE("expression: dates are read and written in any layout") {
  check_results({
      {"@DATE('DD.MM.YY', 'YYYY-MM-DD', at)", "02.01.30"},
      {"@DATE('HH:MI:SS.FFFFFF FFF', 'YYYY-MM-DD:HH:MI:SS.FFFFFF', at)", "03:04:05.250000 250"},
      {"@DATE('YYYY-MM-DDTHH:MI:SSZ', 'YYYY-MM-DD HH:MI:SS', '2030-01-02')",
       "2030-01-02T00:00:00Z"},
      {"@DATE('YYYY-MM-DD', 'YYMMDD', 90102)", "2009-01-02"},
      {"@DATE('YYYY-MM-DD', 'YY', '70', 'MMM', 'feb', 'DD', id)", "1970-02-07"},
      {"@DATE('CC DDD MMM DOW0 DOW1 DOWA', 'CCYYDDD', '2024366')", "20 366 DEC 2 3 TUE"},
      {"@DATE('JUL CDATA JTS', 'YYYY-MM-DD', '1970-01-02')", "2440589 86400 210866846400000000"},
      {"@DATE('YYYY-MM-DD HH:MI:SS', 'CDATA', -1)", "1969-12-31 23:59:59"},
      {"@DATE('YYYY-MM-DD HH', 'JTS', 210866850000000000)", "1970-01-02 01"},
      {"@DATE('YYYY-MM-DD', 'JUL', 2451545)", "2000-01-01"},
      {"@DATEDIFF('DD', '2030-03-01', at)", "57"},
      {"@DATEDIFF('SS', '2030-01-02 03:04:00+00', at)", "-5"},
      {"@DATEDIFF('DD', @DATENOW(), @GETENV('GGHEADER', 'COMMITTIMESTAMP'))", "0"},
  });
  CHECK_THAT(result("@DATENOW ()"), Matches(R"(2\d{3}-\d\d-\d\d \d\d:\d\d:\d\d)"));
}

TEST_CASE("expression: a function of NULL is NULL, and one of what was not sent is not sent") {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs.
  setenv("TRAILSPAN_TEST_KEY", "sixteen bytes ok", 1);
  for (const char* call : {"@COMPUTE({})",
                           "@ROUND({})",
                           "@NUMSTR({})",
                           "@STRNUM({}, LEFT)",
                           "@STRCAT('a', {})",
                           "@STRNCAT('a', {})",
                           "@STRCMP({}, 'a')",
                           "@STRNCMP('a', 'b', {})",
                           "@STREQ('a', {})",
                           "@STREXT({}, 1, 2)",
                           "@STRFIND('a', {})",
                           "@STRLEN({})",
                           "@STRLTRIM({})",
                           "@STRRTRIM({})",
                           "@STRTRIM({})",
                           "@STRSUB({}, 'a', 'b')",
                           "@STRUP({})",
                           "@HMAC({}, TRAILSPAN_TEST_KEY)",
                           "@DATE('YY', 'YY', {})",
                           "@DATEDIFF('DD', at, {})",
                           "@AFTER({})",
                           "@EVAL({}, 1, 2)"}) {
    check_results({{fmt::format(fmt::runtime(call), "none"), "NULL"},
                   {fmt::format(fmt::runtime(call), "unsent"), "?"}});
  }
}

TEST_CASE("expression: a keyed hash is HMAC-SHA-256, and no message shows its key") {
  // The first test case of RFC 4231.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs.
  setenv("TRAILSPAN_TEST_KEY", std::string(20, '\x0b').c_str(), 1);
  CHECK(result("@HMAC('Hi There', TRAILSPAN_TEST_KEY)") ==
        "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7");
  CHECK(result("@HMAC('Hi There', TRAILSPAN_TEST_KEY, 6)") == "b0344c");
  CHECK(result("@HMAC(price, TRAILSPAN_TEST_KEY)") == result("@HMAC('12.5', TRAILSPAN_TEST_KEY)"));
  CHECK_THROWS_WITH(parse("@HMAC(name, 'hunter2')"),
                    Contains("cannot be written here") && !Contains("hunter2"));
  CHECK_THROWS_WITH(result("@HMAC(name, hunter2)"), Contains("has no key") && !Contains("hunter2"));
}

TEST_CASE("expression: @RANGE puts a value in one range, whichever engine it comes from") {
  const auto range_of = [](ValueType type, Encoding encoding, const std::string& row) {
    Table table = make_table({{"id", type}});
    table.columns[0].encoding = encoding;
    return result("@RANGE(1, 3) + 2 * @RANGE(2, 3, id) + 3 * @RANGE(3, 3)",
                  {.table = &table, .after = {row}});
  };
  std::string ranges;
  for (std::int32_t id = 1; id <= 12; ++id) {
    std::string binary;
    Cell::encode_length(ByteWriter{binary}, sizeof(id));
    ByteWriter{binary}.fixed(id);
    std::string real;
    encode_dynamic(ByteWriter{real}, static_cast<double>(id));
    const std::string range = range_of(ValueType::int32, Encoding::binary, binary);
    CHECK(range_of(ValueType::dynamic, Encoding::binary, real) == range);
    CHECK(range_of(ValueType::decimal, Encoding::text, encode_cells(fmt::format("{}.00", id))) ==
          range);
    ranges += range;
  }
  // Rows must stay in their ranges from release to release.
  CHECK(ranges == "123231111222");
  check_results({{"@RANGE(1, 1, none)", "1"}, {"@RANGE(1, 1, unsent)", "?"}});
}

TEST_CASE("expression: a change tells about itself and its transaction") {
  const Table table = make_table({{"id", ValueType::int32}, {"n", ValueType::int32}});
  expression::Occasion occasion{"0/1A", "742", Timestamp{86'400s + 5us}};
  const auto of = [&](std::string_view change, const std::string& expression) {
    return result(expression, SpeltChange{table, change}.change, occasion);
  };
  CHECK(of("update 1|5 > 1|8", "@AFTER(n) - @BEFORE(n)") == "3");
  CHECK(of("update 1|5 > 1|?", "@AFTER(n) + 0") == "5");
  CHECK(of("insert 1|5", "@BEFORE(n)") == "NULL");
  CHECK(of("insert 1|5", R"(@GETENV ("GGHEADER","OPTYPE"))") == "INSERT");
  CHECK(of("update 1|5", "@GETENV('GGHEADER', 'OPTYPE')") == "SQL COMPUPDATE");
  CHECK(of("update 1|5 > 2|5", "@GETENV('GGHEADER', 'OPTYPE')") == "PK UPDATE");
  CHECK(of("insert 1|5", "@GETENV('GGHEADER', 'COMMITTIMESTAMP')") == "1970-01-02 00:00:00.000005");
  CHECK(of("insert 1|5", "@GETENV('GGHEADER', 'TABLENAME')") == "s.t");
  CHECK(of("insert 1|5", "@getenv('transaction', 'xid')") == "742");
  CHECK(of("insert 1|5", "@GETENV('TRANSACTION', 'CSN')") == "0/1A");
  CHECK(of("insert 1|5", "@GETENV('GGENVIRONMENT', 'GROUPNAME')") == "GRP");
  CHECK(of("insert 1|5", "@GETENV('GGENVIRONMENT', 'HOSTNAME')") ==
        trim(output_of({"uname", "-n"})));
  CHECK(of("insert 1|5", "@GETENV('LASTERR', 'DBERRMSG')") == "NULL");
  CHECK(of("insert 1|5", "@TOKEN('absent')") == "NULL");

  occasion.error = {1403, "02000", "no such row"};
  for (const auto& [name, value] : Cases{{"DBERRNUM", "1403"},
                                         {"SQLSTATE", "02000"},
                                         {"DBERRMSG", "no such row"},
                                         {"ERRTYPE", "DB"},
                                         {"OPTYPE", "INSERT"}})
    CHECK(of("insert 1|5", "@GETENV('LASTERR', '" + name + "')") == value);
}

TEST_CASE("expression: a row with no result is named, with its table and the expression") {
  CHECK_THROWS_MATCHES(
      result("price/(id-7)"), expression::EvaluationError,
      Catch::Message("cannot compute price / (id - 7) for row (id = 7) of s.t: division by zero. "
                     "Change the expression at x.prm:3:1 to allow for such a row."));
  std::string growing = "'a'";
  for (int i = 0; i < 3; ++i)
    growing = fmt::format("@STRSUB({}, 'a', '{}')", growing, std::string(1000, 'a'));
  for (const auto& [expression, cause] :
       Cases{{R"(id \ 0)", "division by zero"},
             {"id * 9223372036854775807", "overflow: the integer 64563604257983430649"},
             {"1e600 * 1e600", "overflow: a number has more than 1000 digits"},
             {"@STRNUM(price, RIGHT, 4)", "overflow: 12.50 is longer than 4"},
             {growing, "overflow: a text is longer than 256 MB"},
             {"@NUMSTR(name)", "'Größe' is not a number"},
             {"@STREXT(name, price, 2)", "12.50 is not a whole number"},
             {"@DATE('YY', 'YYYY-MM-DD', '2030-02-30')", "'2030-02-30' is not a valid date"},
             {"@DATE('YY', 'YYYY-MM-DD', '2030-02')", "is not a valid date"},
             {"@DATE('YY', 'YYYY-MM-DD', '2030-02-011')", "is not a valid date"},
             {"@DATE('YY', 'HH', 24)", "is not a valid date"},
             {"@DATE('YY', 'CDATA', 9223372036854775807)", "is not a valid date"},
             {"@DATEDIFF('SS', at, '2030-01-02 03:04:05+02')", "is not a valid date"}}) {
    CAPTURE(expression);
    CHECK_THROWS_MATCHES(result(expression), expression::EvaluationError,
                         Catch::Predicate<Error>(
                             [&, &wanted = cause](const Error& error) {
                               return error.explanation().cause.find(wanted) != std::string::npos;
                             },
                             cause));
  }
}

TEST_CASE("expression: a mistake is found with its place, and with no table") {
  std::string chain = "1";
  for (int i = 0; i < 500; ++i) chain += "+1";
  for (const auto& [expression, message] : Cases{
           {"a+*b", "x.prm:3:3: expected a value, not *."},
           {"a >", "x.prm:3:4: expected a value, not the end of the clause."},
           {"größe+@STRCTA(a)",
            "x.prm:3:7: the function @STRCTA is not supported. Did you mean @STRCAT?"},
           {"@IF(a, b)", "@IF cannot take 2 arguments. Write @IF (condition, then, otherwise)."},
           {"@STRSUB(a, b, c, d)", "@STRSUB cannot take 4 arguments."},
           {"@STRCAT(a b)", "x.prm:3:11: expected a comma or ), not b."},
           {"1 + 'a'", "x.prm:3:5: 'a' is text, where a number is needed."},
           {"@STRLEN(a) = 'a'", "a text cannot be compared with a number."},
           {"2x", "2x is not a number."},
           {"a > @NULL", "nothing is more or less than @NULL."},
           {"@PRESENT", "@PRESENT is not a value."},
           {"@BEFORE(a + 1)", "@BEFORE takes only a column."},
           {"@COLSTAT(INVALID)", "@COLSTAT does not support INVALID."},
           {"@GETENV('GGHEADER', 'LOGRBA')",
            "x.prm:3:21: @GETENV does not support LOGRBA. Use OPTYPE"},
           {"@RANGE(4, 3)", "Give a whole number from 1 to 3."},
           {"@STRNUM(a, RIGHT)", "RIGHT needs a length"},
           {"@DATE('YYYY-QQ', 'JUL', a)", "'YYYY-QQ' is no layout of a date"},
           {"@DATE('YYYY', 'DOWA', a)", "a day of the week does not tell a date"},
           {std::string(50'000, '(') + "1" + std::string(50'000, ')'), "more than 200 levels deep"},
           {chain, "more than 200 levels deep"}}) {
    CHECK_THROWS_WITH(parse(expression), Contains(message));
  }
  CHECK_THROWS_WITH(result("1 + cost"), Contains("x.prm:3:5: s.t has no column cost."));
  CHECK_THROWS_WITH(result(R"("NAME")"), Contains("s.t has no column NAME."));
  CHECK_THROWS_WITH(result("name * 2"), Contains("name is text, where a number is needed."));
}

TEST_CASE("expression: the reference has each function as its table describes it, and no other") {
  const std::string page = read_text(source_folder() / "docs/functions.md");
  for (const expression::Function& function : expression::functions()) {
    const std::string line = fmt::format("\n| `{}` | {} |\n", function.syntax(), function.help);
    CAPTURE(line);
    CHECK(occurrences(page, line) == 1);
  }
  CHECK(occurrences(page, "\n| `@") == expression::functions().size());
}

}  // namespace
}  // namespace trailspan::test
