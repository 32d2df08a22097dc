// What each option of TABLE and MAP makes of a change.
#include "common/base/text.h"
#include "common/expression/user_tokens.h"
#include "common/mapping/selector.h"
#include "replicat/router.h"
#include "tests/support/checks.h"
#include "tests/support/mapped_table.h"

namespace trailspan::test {
namespace {

using mapping::Response;

const std::vector<std::pair<std::string, ValueType>> kColumns{
    {"id", ValueType::int32}, {"n", ValueType::int32}, {"doc", ValueType::text}};
const Table kWhole = make_table(kColumns);
const Table kKeyOnly = make_table(kColumns, false);

// One MAP of s.t, to a table whose first column is its key.
class Map {
 public:
  Map(const std::string& switches, const std::string& options, const Table& source = kWhole,
      const std::vector<std::string>& columns = {"id", "n", "doc"})
      : source_{source},
        settings_{
            parse_map_statements(fmt::format("{}\nMAP s.t, TARGET d.t, {};", switches, options))} {
    TargetTable target{.unique_keys = {{0}}};
    for (const std::string& name : columns) target.columns.push_back({name});
    destination =
        replicat::plan_destination(source, {&settings_.tables.included.at(0), {"d", "t"}}, target);
  }

  std::string operator()(std::string_view text) const {
    const SpeltChange given{source_, text};
    std::vector<std::string> results;
    for (const Change& each : destination.map(given.change, {}))
      results.push_back(spell_change(each));
    return join(results, "; ");
  }
  [[nodiscard]] mapping::Lineage lineage() const { return destination.mapper->extend({}); }

  replicat::Destination destination;

 private:
  const Table& source_;
  params::Settings settings_;
};

// The trail behind some TABLE statements.
struct Trail final : RecordSink {
  explicit Trail(const std::string& statements) : settings{parse_table_statements(statements)} {}

  void write(const Record& record) override {
    if (const auto* change = std::get_if<Change>(&record)) {
      last = change->table->name.text() + " " + spell_change(*change);
      for (const auto& [name, text] : expression::decode_tokens(change->tokens))
        last += fmt::format(" {}={}", name, text);
    } else if (const auto* answer = std::get_if<Answer>(&record)) {
      last = answer->kind == Answer::Kind::rows ? spell_row(*answer->table, {answer->bytes})
                                                : std::string{answer->bytes};
    } else if (const TableName* name = table_of(record)) {
      last = name->text();
    }
  }
  std::string take(const Record& record) {
    selector.write(record);
    return std::exchange(last, "");
  }
  std::string operator()(std::string_view change) {
    return take(SpeltChange{kWhole, change}.change);
  }

  params::Settings settings;
  mapping::Selector selector{settings.tables, *this};
  std::string last;
};

TEST_CASE("mapper: COLMAP fills what it names, and USEDEFAULTS the rest that the target has") {
  const Map named{"", "COLMAP (Code = id, twice = n * 2)", kKeyOnly, {"code", "twice", "doc"}};
  CHECK(named.destination.route.target_columns == std::vector<std::string>{"code", "twice"});
  CHECK(named("insert 1|5|a") == "insert 1|10");
  CHECK(named("update 1|NULL|a") == "update 1|NULL");
  CHECK(named("update 1|?|? > 2|6|a") == "update 1|? > 2|12");
  CHECK(named("delete 1|?|?") == "delete 1|?");

  const Map defaults{"", "COLMAP (USEDEFAULTS n = -n site='EU')", kWhole, {"id", "n", "site"}};
  CHECK(defaults("insert 1|5|a") == "insert 1|-5|EU");
  CHECK_THROWS_WITH((Map{"", "COLMAP (USEDEFAULTS, m = n)"}),
                    Contains("x.prm:3:47: COLMAP cannot fill m: the target has no such column"));
  CHECK_THROWS_WITH((Map{"", "FILTER (id > 0)", kWhole, {"id", "n"}}),
                    Contains("the target has no column doc"));
}

TEST_CASE("mapper: a computed key finds its row, and no other old value is computed") {
  const Map map{"", "COLMAP (USEDEFAULTS, id = id + 100, n = 10 / n)"};
  CHECK(map("update 1|0|a > 2|5|a") == "update 101|?|a > 102|2|a");
  CHECK(map("delete 1|0|a") == "delete 101|?|a");
  CHECK_THROWS_AS(map("insert 1|0|a"), expression::EvaluationError);
  CHECK(map("insert 1|4|a") == "insert 101|2.5|a");
}

TEST_CASE("mapper: a value that was not sent is taken from the old row, left alone, or refused") {
  const std::vector<std::string> columns{"id", "doc", "size", "both"};
  const std::string alone = "COLMAP (USEDEFAULTS, size = @STRLEN(doc))";
  const std::string mixed = "COLMAP (USEDEFAULTS, both = @STRCAT(n, doc))";
  CHECK(Map{"", alone, kKeyOnly, columns}("update 1|5|?") == "update 1|?|?");
  CHECK(Map{"", mixed, kWhole, columns}("update 1|4|a > 1|5|?") == "update 1|a|? > 1|?|5a");
  CHECK_THROWS_WITH(
      (Map{"", mixed, kKeyOnly, columns}("update 1|5|?")),
      Contains("column both needs the old value of doc") && Contains("ADD TRANDATA s.t, ALLCOLS"));
  CHECK_THROWS_WITH((Map{"", "COLMAP (USEDEFAULTS, n = @BEFORE(n))", kKeyOnly}),
                    Contains("@BEFORE(n) needs the old value of n"));
}

TEST_CASE("mapper: an update across a filter becomes an insert or a delete") {
  const Map map{"", GENERATE("WHERE (n > 5)", "FILTER (n > 4), FILTER (n <> 5)")};
  CHECK(map("insert 1|6|a") == "insert 1|6|a");
  CHECK(map("insert 1|5|a").empty());
  CHECK(map("insert 1|NULL|a").empty());
  CHECK(map("update 1|6|a > 1|7|?") == "update 1|6|a > 1|7|?");
  CHECK(map("update 1|NULL|a > 1|7|?") == "insert 1|7|a");
  CHECK(map("update 1|6|a > 2|1|?") == "delete 1|6|a");
  CHECK(map("update 1|1|a > 1|2|a").empty());
  CHECK(map("delete 1|6|a") == "delete 1|6|a");
  CHECK(map("delete 1|5|a").empty());
  CHECK(map.lineage().obstacle.empty());
}

TEST_CASE("mapper: a filter is refused if the log lacks what it needs, and only then") {
  CHECK_THROWS_WITH(
      (Map{"", "WHERE (n > 5)", kKeyOnly}),
      "x.prm:3:1: cannot map s.t: the filter n > 5 needs the old value of n, which the "
      "source does not log. Run ADD TRANDATA s.t, ALLCOLS on the source. Changes from "
      "before that still lack it, so pass over them and load the table again.");
  CHECK(Map{"IGNOREUPDATES IGNOREDELETES", "WHERE (n > 5)", kKeyOnly}("insert 1|6|a") ==
        "insert 1|6|a");
  const Map by_key{"", "WHERE (id < 10)", kKeyOnly};
  CHECK(by_key("update 1|5|?") == "update 1|5|?");
  CHECK(by_key("update 11|?|? > 1|5|a") == "insert 1|5|a");
  CHECK_THROWS_WITH(by_key("update 11|?|? > 1|5|?"), Contains("needs the old value of doc"));
  CHECK_THROWS_WITH((Map{"", "FILTER (ON UPDATE, doc = 'a')", kKeyOnly}("update 1|5|?")),
                    Contains("the filter doc = 'a' needs the old value of doc"));
}

TEST_CASE("mapper: a filter on some operations, or on the change itself, converts nothing") {
  const Map on{"",
               GENERATE("FILTER (ON UPDATE, ON DELETE, n > 5)", "FILTER (n > 5, IGNORE INSERT)")};
  CHECK(on("insert 1|1|a") == "insert 1|1|a");
  CHECK(on("update 1|1|a > 1|6|a") == "update 1|1|a > 1|6|a");
  CHECK(on("update 1|6|a > 1|1|a").empty());
  CHECK(on("delete 1|1|a").empty());
  CHECK_THAT(on.lineage().obstacle, Contains("n > 5"));

  const Map rising{"", "FILTER (ON UPDATE, n > @BEFORE(n))"};
  CHECK(rising("update 1|1|a > 1|2|a") == "update 1|1|a > 1|2|a");
  CHECK(rising("update 1|2|a > 1|1|a").empty());

  const Map raising{"", "FILTER (n > 5, RAISEERROR 9999)"};
  CHECK(raising("insert 1|6|a") == "insert 1|6|a");
  CHECK_THROWS_MATCHES(raising("insert 1|5|a"), expression::EvaluationError,
                       Catch::Predicate<expression::EvaluationError>([](const auto& error) {
                         return error.raised() == 9999 &&
                                error.explanation().failed ==
                                    "row (id = 1) of s.t raises error 9999";
                       }));
}

TEST_CASE("mapper: switches drop and convert operations") {
  const auto [switches, expected] = GENERATE(table<std::string, std::string>({
      {"IGNOREINSERTS", ", update 1|5|a > 1|6|?, delete 1|6|a"},
      {"IGNOREUPDATES IGNOREDELETES GETDELETES", "insert 1|5|a, , delete 1|6|a"},
      {"IGNOREDELETES IGNOREINSERTS GETINSERTS", "insert 1|5|a, update 1|5|a > 1|6|?, "},
      {"INSERTUPDATES", "insert 1|5|a, insert 1|6|a, delete 1|6|a"},
      {"INSERTDELETES", "insert 1|5|a, update 1|5|a > 1|6|?, insert 1|6|a"},
      {"UPDATEDELETES", "insert 1|5|a, update 1|5|a > 1|6|?, update 1|6|a"},
      {"INSERTALLRECORDS", "insert 1|5|a, insert 1|6|a, insert 1|6|a"},
      {"INSERTALLRECORDS GETUPDATEBEFORES",
       "insert 1|5|a, insert 1|5|a; insert 1|6|a, insert 1|6|a"},
      {"INSERTALLRECORDS INSERTUPDATES INSERTDELETES UPDATEDELETES IGNOREUPDATES GETUPDATES "
       "NOINSERTALLRECORDS NOINSERTUPDATES NOINSERTDELETES NOUPDATEDELETES",
       "insert 1|5|a, update 1|5|a > 1|6|?, delete 1|6|a"},
  }));
  const Map map{switches, ""};
  CHECK(fmt::format("{}, {}, {}", map("insert 1|5|a"), map("update 1|5|a > 1|6|?"),
                    map("delete 1|6|a")) == expected);
}

TEST_CASE("mapper: a history has NULL for what was not logged, and a marked row keeps it") {
  const std::string marked = "COLMAP (USEDEFAULTS, op = @GETENV('GGHEADER', 'OPTYPE'))";
  const std::vector<std::string> columns{"id", "n", "op"};
  CHECK(Map{"", "INSERTALLRECORDS, " + marked, kKeyOnly, columns}("delete 1|?|?") ==
        "insert 1|NULL|DELETE");
  CHECK(Map{"UPDATEDELETES", marked, kKeyOnly, columns}("delete 1|?|?") == "update 1|?|DELETE");
  CHECK_THROWS_WITH((Map{"GETUPDATEBEFORES", "INSERTALLRECORDS", kKeyOnly}),
                    Contains("GETUPDATEBEFORES needs the old value of n"));
  CHECK(Map{"INSERTMISSINGUPDATES", ""}.destination.inserts_missing_updates);
  CHECK(
      !Map{"INSERTMISSINGUPDATES NOINSERTMISSINGUPDATES", ""}.destination.inserts_missing_updates);
}

TEST_CASE("mapper: TABLE chooses columns, renames, and stores tokens") {
  CHECK(Trail{"TABLE s.t, COLS (doc, ID);"}("update 1|5|a > 1|6|?") == "s.t update 1|a > 1|?");
  CHECK(Trail{"TABLE s.*; TABLE s.t, COLSEXCEPT (doc);"}("delete 1|NULL|a") == "s.t delete 1|NULL");
  CHECK(Trail{"TABLE s.t, COLSEXCEPT (id), KEYCOLS (n);"}("insert 1|5|a") == "s.t insert 5|a");
  CHECK(Trail{"TABLE s.t, COLSEXCEPT (doc), COLMAP (USEDEFAULTS, size = @STRLEN(doc));"}(
            "insert 1|5|abc") == "s.t insert 1|5|3");

  Trail renamed{
      "TABLE s.*, TARGET d.old_*, TOKENS (TK-CSN = @GETENV('TRANSACTION', 'CSN'), n = n);"};
  renamed.take(Begin{.csn = "0/1A"});
  CHECK(renamed("insert 1|5|a") == "d.old_t insert 1|5|a TK-CSN=0/1A n=5");
  CHECK(renamed("insert 1|NULL|a") == "d.old_t insert 1|NULL|a TK-CSN=0/1A");
  CHECK(renamed.take(Truncate{kWhole.name}) == "d.old_t");
  CHECK(renamed.take(Gap{kWhole.name}) == "d.old_t");

  for (const auto& [statements, message] : std::map<std::string, std::string>{
           {"TABLE s.*, COLSEXCEPT (secret);", "x.prm:2:1: s.t has no column secret."},
           {"TABLE s.t, COLS (n);", "this TABLE leaves out the key of s.t"},
           {"TABLE s.*;\nTABLE s.t*, COLS (id);", "x.prm:3:1: this TABLE has no effect on s.t"}}) {
    CHECK_THROWS_WITH(Trail{statements}("insert 1|5|a"), Contains(message));
  }
}

TEST_CASE("mapper: a snapshot's answers hold nothing that TABLE leaves out, not even as a hash") {
  Trail trail{"TABLE s.t, TARGET d.u, COLSEXCEPT (doc), WHERE (@NUMSTR(doc) > 5);"};
  const auto answer = [&](Answer::Kind kind, auto number, const std::string& bytes) {
    return trail.take(Answer{kind, {}, &kWhole, static_cast<std::uint64_t>(number), bytes});
  };
  CHECK(mapping::Lineage::decode(answer(Answer::Kind::listed, 2, "")).is_shaped);
  CHECK(answer(Answer::Kind::rows, 2, encode_cells("1|1|5|2|2|6")) == "2|2");
  CHECK_THAT(answer(Answer::Kind::rows, 1, encode_cells("1|1|secret")),
             Contains("has a row that cannot be mapped") && !Contains("secret"));
  for (const Question::Kind kind : {Question::Kind::digest, Question::Kind::outline})
    CHECK_THAT(answer(Answer::Kind::finished, kind, "secret"),
               StartsWith("d.u,") && !Contains("secret"));

  const AskSnapshot asked{
      {}, {{Question::Kind::rows, {"d", "u"}, "some ranges"}, {Question::Kind::rows, {"d", "u"}}}};
  const auto passed = std::get<AskSnapshot>(trail.selector.for_source(asked)).questions;
  REQUIRE(passed.size() == 1);
  CHECK(passed[0].table == kWhole.name);
  CHECK(passed[0].scope.empty());
}

TEST_CASE("mapper: REPERROR holds for later MAPs, and the most exact rule wins") {
  const params::Settings settings = parse_map_statements(R"(
    MAP s.a, TARGET d.a;
    REPERROR (DEFAULT, EXCEPTION)
    REPERROR DEFAULT2, DISCARD
    REPERROR (-1, IGNORE)
    REPERROR (23503, RETRYOP MAXRETRIES 3)
    MAP s.b, TARGET d.b, REPERROR (0001, TRANSDISCARD), REPERROR (100, ABEND),
      REPERROR (40p01, TRANSABORT, MAXRETRIES 5, DELAYSECS 2), REPERROR (9999, TRANSEXCEPTION),
      MAPEXCEPTION (TARGET d.*_bad, INSERTALLRECORDS, COLMAP (USEDEFAULTS));
    MAP s.c, TARGET d.c, REPERROR (MISSING, DISCARD);
    MAP s.c, EXCEPTIONSONLY, TARGET d.bad;
    REPERROR RESET
    MAP s.d, TARGET d.d, REPERROR (DUPLICATE, IGNORE);)");
  const std::vector<mapping::Rule>& rules = settings.tables.included;
  REQUIRE(rules.size() == 4);
  const auto response = [&](std::size_t map, int number, const char* sqlstate = "") {
    return rules[map].errors.find({number, sqlstate}, rules[map].exception != nullptr).response;
  };
  CHECK(response(0, 1) == Response::abend);
  CHECK(response(1, 1, "23505") == Response::discard_transaction);
  CHECK(response(1, 1, "23503") == Response::retry_operation);
  CHECK(response(1, 1403) == Response::abend);
  CHECK(response(1, 9999) == Response::except_transaction);
  CHECK(response(1, 0, "22012") == Response::exception);
  CHECK(response(2, 1) == Response::ignore);
  CHECK(response(2, 1403) == Response::discard);
  CHECK(response(3, 1) == Response::ignore);
  CHECK(response(3, 0, "23503") == Response::abend);
  CHECK(rules[1].errors.find({}, false).response == Response::discard);
  const mapping::Reaction deadlock = rules[1].errors.find({0, "40P01"}, true);
  CHECK((deadlock.response == Response::retry_transaction && deadlock.retries == 5U &&
         deadlock.delay == 2s));
  CHECK(rules[1].exception->new_target_for({"s", "b"}).text() == "d.b_bad");
  CHECK(rules[2].exception->target.spelling() == "d.bad");
  CHECK_THAT(settings.notices.at(0), Contains("error 9999 comes only from a filter's RAISEERROR"));
}

TEST_CASE("mapper: an option that cannot work is refused where it stands") {
  const auto [options, message] = GENERATE(table<std::string, std::string>({
      {"COLSEXCEPT (n)", "x.prm:2:22: COLSEXCEPT is not an option of MAP. Move it to the TABLE"},
      {"EVENTACTIONS (STOP)", "EVENTACTIONS is not supported"},
      {"FETCHCOLS (a)", "FETCHCOLS is not supported"},
      {"COLMAP (n = 1, N = 2)", "x.prm:2:37: N is given twice."},
      {"COLMAP (n = 1), COLMAP (m = 2)", "a statement has only one COLMAP."},
      {"COLMAP ()", "expected USEDEFAULTS or a column"},
      {"COLMAP (n 1)", "expected =, not 1."},
      {"FILTER (ON UPDATE)", "expected a condition"},
      {"WHERE (n LIKE 'a%')", "expected an operator, not LIKE."},
      {"WHERE ('a')", "'a' is text, where a number is needed."},
      {"REPERROR (1, DISCRAD)", "Did you mean DISCARD?"},
      {"REPERROR (DEFALT, ABEND)", "Did you mean DEFAULT?"},
      {"REPERROR (DEFAULT2, EXCEPTION)", "DEFAULT2 is for a MAP that has no table for exceptions"},
      {"EXCEPTIONSONLY", "this MAP has no other whose exceptions it could take"},
      {"MAPEXCEPTION (INSERTALLRECORDS)", "expected TARGET"},
      {"MAPEXCEPTION (MAPEXCEPTION (TARGET d.e))", "only one table for exceptions"},
      {"; INSERTDELETES UPDATEDELETES MAP s.u, TARGET d.u", "both INSERTDELETES and UPDATEDELETES"},
  }));
  CHECK_THROWS_WITH(parse_map_statements("MAP s.t, TARGET d.t, " + options + ";"),
                    Contains(message));
}

}  // namespace
}  // namespace trailspan::test
