#include <cstdlib>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/parser.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

using params::Role;
using params::Settings;

constexpr std::string_view kReplicatStart = "REPLICAT rep\nTARGETDB postgresql://h/db\n";

Settings parse(Role role, std::string_view text) { return params::parse(text, "x.prm", role); }

Settings replicat(std::string_view rest) {
  return parse(Role::replicat, fmt::format("{}{}", kReplicatStart, rest));
}

// All that a replicat's file says, on one line.
std::string summary(const Settings& settings) {
  std::string text =
      fmt::format("{} {} {}/{} {}", settings.group.value().text(), settings.login.database,
                  settings.login.user, settings.login.password, settings.operations_per_commit);
  for (const mapping::Rule& rule : settings.tables.included) {
    text += fmt::format(" {}>{}", rule.source.spelling(), rule.target.spelling());
    for (const auto& column : rule.key_columns) text += "+" + column.spelling();
  }
  for (const auto& pattern : settings.tables.excluded) text += " -" + pattern.spelling();
  return text;
}

TEST_CASE("a file means the same however people type and save it") {
  const std::string text = GENERATE(
      "REPLICAT rep\nTARGETDB shop, USERID app, PASSWORD pw\nGROUPTRANSOPS 7\n"
      "MAPEXCLUDE a.x\nMAP a.*, TARGET b.*, KEYCOLS (id, n);\n",
      "Replicat Rep\ntargetdb shop userid app password pw\ngrouptransops 7\nmapexclude A.X;\n"
      "map A.* target B.* keycols(ID,N);",
      "\xEF\xBB\xBFREPLICAT rep\r\n\r\n\tTARGETDB\tshop , USERID app,PASSWORD pw  \r\n"
      "GROUPTRANSOPS 7\r\nMAPEXCLUDE a.x\r\nMAP a.*, TARGET b.*, KEYCOLS (id, n) ;\r\n",
      "-- Größe\rREPLICAT rep\rTARGETDB shop\rUSERID app, PASSWORD pw\rGROUPTRANSOPS 7\r"
      "MAPEXCLUDE a.x\rMAP a.*, TARGET b.*, KEYCOLS (id, n);\r",
      "COMMENT it's the nightly feed\nREPLICAT rep -- don't\nTARGETDB shop, &\n USERID app, & \n"
      "PASSWORD 'pw'\nGROUPTRANSOPS, 7, MAPEXCLUDE a.x\nMAP a.*,\n  -- why\n  TARGET b.*, &\n"
      "  KEYCOLS (id,\n n)\n;",
      "REPLICAT\xC2\xA0rep\nTARGETDB \"shop\", USERID \"app\", PASSWORD \"pw\"\nGROUPTRANSOPS 1\n"
      "GROUPTRANSOPS 7\nMAP db1.a.*, KEYCOLS (id, n), TARGET b.*; MAPEXCLUDE db1.a.x");
  CAPTURE(text);
  CHECK(summary(parse(Role::replicat, text)) == "REP shop app/pw 7 a.*>b.*+id+n -a.x");
}

TEST_CASE("words keep the symbols that belong to them") {
  const auto login = [](const std::string& line) {
    const params::Login found = replicat(line + "\nMAP source.t, TARGET target.t;").login;
    return fmt::format("{} {} {}", found.database, found.user, found.password);
  };
  CHECK(login("TARGETDB postgresql://u:p(;@h1:1,h2:2/db?a=b&c=d, USERID c##x") ==
        "postgresql://u:p(;@h1:1,h2:2/db?a=b&c=d c##x ");
  CHECK(login("TARGETDB postgres://h/db,USERID x PASSWORD 'it''s -- a, (secret)'") ==
        "postgres://h/db x it's -- a, (secret)");
  CHECK(login("USERID cap@db.example:5432/shop, PASSWORD a--b") ==
        "postgresql://h/db cap@db.example:5432/shop a--b");
  CHECK(summary(replicat(R"(MAP "My ""Shop"""."Order.Lines", TARGET b."x;y";)")) ==
        R"(REP postgresql://h/db / 25000 "My ""Shop"""."Order.Lines">b."x;y")");
}

TEST_CASE("a manager's options come in any order") {
  const Settings settings = parse(Role::manager, R"(
    PORT 7809
    DYNAMICPORTLIST 7810-7815, 7820
    AUTOSTART EXTRACT e*
    AUTORESTART ER *, WAITMINUTES 1, RESETMINUTES 3, RETRIES 5
    PURGEOLDEXTRACTS ./dirdat/* , USECHECKPOINTS,MINKEEPDAYS 2)");
  CHECK(settings.port == 7809);
  CHECK(settings.autostart.at(0).matches(GroupKind::pump, GroupName{"e1"}));
  CHECK_FALSE(settings.autostart.at(0).matches(GroupKind::replicat, GroupName{"e1"}));
  const params::RestartRule& rule = settings.autorestart.at(0);
  CHECK((rule.retries == 5 && rule.wait == 1min && rule.reset == 3min));
  CHECK((settings.purge.at(0).pattern == "./dirdat/*" && settings.purge.at(0).keep_time == 48h));
  CHECK(
      settings.notices ==
      std::vector<std::string>{"x.prm:3:5: DYNAMICPORTLIST has no effect: all traffic uses PORT."});
}

TEST_CASE("a pump may name its trail before its host") {
  const Settings settings = parse(Role::pump, R"(EXTRACT pump
    RMTTRAIL dirdat//1t, FORMAT RELEASE 12.2, MEGABYTES 9
    RMTHOST Far, PORT 7810, COMPRESS, ENCRYPT AES256, TIMEOUT 5
    PASSTHRU, TABLE a.*;)");
  CHECK(settings.outputs.at(0).trail.name.text() == "./dirdat/1t");
  CHECK(settings.outputs.at(0).trail.megabytes == 9U);
  const params::RemoteHost remote = settings.outputs.at(0).host.value();
  CHECK((remote.host == "far" && remote.port == 7810 && remote.compress && remote.timeout == 5s));
}

TEST_CASE("SETENV has four forms, and ${NAME} reads the environment") {
  const std::string form = GENERATE(R"((A = "x y"))", "(A='x y')", "(A= 'x y')", R"(A="x y")");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread runs.
  setenv("TRAILSPAN_TEST_SCHEMA", "hr", 1);
  const Settings settings =
      replicat("SETENV " + form + "\nMAP ${TRAILSPAN_TEST_SCHEMA}.*, TARGET b.*;");
  CHECK(settings.environment.at("A") == "x y");
  CHECK(settings.tables.included.at(0).source.spelling() == "hr.*");
}

TEST_CASE("a mistake is reported with its place and what to do") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"GROUPTRANSOP 5",
       "x.prm:3:1: expected a parameter, not 'GROUPTRANSOP'. Did you mean GROUPTRANSOPS?"},
      {"  GETTRUNCATE",
       "x.prm:3:3: expected a parameter, not 'GETTRUNCATE'. Did you mean GETTRUNCATES?"},
      {"MAP ä.t, TRAGET b.t;", "x.prm:3:10: expected TARGET, not 'TRAGET'. Did you mean TARGET?"},
      {"MAP a.t, TARGET b.t\nMAP a.u, TARGET b.u;", "x.prm:4:1: expected a semicolon, not 'MAP'."},
      {"MAP a.t, TARGET b.t", "expected a semicolon after 'b.t'."},
      {"MAP t, TARGET b.t;", "x.prm:3:5: 't' is not a table's full name. Write schema.table"},
      {"MAP a.t, TARGET b.t, KEYCOLS (id;", "x.prm:3:33: expected a column's name, not ';'."},
      {"MAP a.\"t, TARGET b.t;", "x.prm:3:5: a \" is not closed."},
      {"MAP a.t, TARGET b.t SQLEXEC (ID x);", "x.prm:3:21: SQLEXEC is not supported"},
      {"GROUPTRANSOPS many", "x.prm:3:15: 'many' is not a count. Give a whole number from 0 to"},
      {"BATCHSQL BATCHSIZE 5", "x.prm:3:10: expected a parameter, not 'BATCHSIZE'."},
      {"CUSEREXIT", "x.prm:3:1: CUSEREXIT is not supported"},
      {"DISCARDFILE x.dsc, PURGE, SOURCECHARSET", "x.prm:3:27: SOURCECHARSET is not supported"},
      {"# nightly", "x.prm:3:1: expected a parameter, not '#'. A comment starts with --."},
      {"ADD EXTRACT e",
       "x.prm:3:1: ADD does not belong in a replicat's parameters. It is a command"},
      {"EXTTRAIL aa", "x.prm:3:1: EXTTRAIL does not belong in a replicat's parameters."},
      {"REPLICAT tenletters", "x.prm:3:10: 'tenletters' cannot name a group. Use up to 8"},
      {"TARGETDB <url>", "x.prm:3:10: '<url>' is a placeholder."},
      {"TARGETDB {{ url }}", "x.prm:3:10: '{{' is a placeholder."},
      {"TARGETDB ${TRAILSPAN_UNSET}",
       "x.prm:3:10: the environment variable TRAILSPAN_UNSET is not set."},
      {"", "MAP is missing. Add a line such as: MAP public.*, TARGET public.*;"},
      {std::string(5000, 'x'), "x.prm:3:1: a word is longer than 4096 bytes."},
      {std::string{"M\0A\0P\0", 6}, "this is not UTF-8 text"},
  }));
  CHECK_THROWS_WITH(replicat(text), Contains(message));
}

TEST_CASE("an error never repeats a password") {
  const std::string text =
      GENERATE("USERID a, PASSWORD hunter2 hunter2", "USERID a, PASSWORD x(hunter2",
               "postgresql://a:hunter2@h/db", "USERID a, PASWORD hunter2");
  CHECK_THROWS_WITH(replicat(text), StartsWith("x.prm:3:") && !Contains("hunter2"));
}

TEST_CASE("passwords are masked, and control characters are escaped") {
  CHECK(without_passwords("postgresql://app:p@ss/w:rd@db:5432/shop") ==
        "postgresql://app:***@db:5432/shop");
  CHECK(without_passwords("postgresql://app@db:5432/shop") == "postgresql://app@db:5432/shop");
  CHECK(without_passwords("postgresql://db/shop?Password=x&y") ==
        "postgresql://db/shop?Password=***");
  CHECK(without_passwords("USERID a, password 'x y'") == "USERID a, password ***");
  CHECK(printable("a\nERROR \x1b[2J\xC2\x9B größe") == "a\\x0aERROR \\x1b[2J\\x9b größe");
}

TEST_CASE("GLOBALS gives databases short names") {
  const Settings globals = parse(Role::globals, "DATABASE Shop postgresql://h/shop");
  CHECK(params::resolve_login({"shop", "a", "b"}, globals) ==
        DatabaseAddress{"postgresql://h/shop", "a", "b"});
  CHECK(params::resolve_login({"", "a@SHOP"}, globals) ==
        DatabaseAddress{"postgresql://h/shop", "a"});
  CHECK_THROWS_WITH(params::resolve_login({"shoq"}, globals),
                    Contains("no database is called 'shoq'"));
}

TEST_CASE("rules pick tables by wildcard, exclusion, letter case and switch") {
  const mapping::Rules rules = replicat(R"(
    MAP *.ord?r*, TARGET copy.old_*;
    IGNORETRUNCATES
    MAP a.orders, TARGET b.sales;
    MAP a."Lines", TARGET b.*;
    MAPEXCLUDE *.*_tmp)")
                                   .tables;
  const TableName orders{"A", "Orders"};
  REQUIRE(rules.matching(orders).size() == 2);
  CHECK(rules.matching(orders)[0]->target_for(orders).spelling() == "b.sales");
  CHECK(rules.matching(orders)[1]->target_for(orders).table.text == "old_Orders");
  CHECK_FALSE(rules.selects_truncate(orders));
  CHECK(rules.selects_truncate({"c", "order"}));
  CHECK(rules.selects({"a", "Lines"}));
  CHECK_FALSE(rules.selects({"a", "lines"}));
  CHECK_FALSE(rules.selects({"a", "orders_tmp"}));
  CHECK_FALSE(rules.selects({"trailspan", "orders"}));
}

TEST_CASE("every sample parameter file is right") {
  const std::map<std::string, Role> roles{{"mgr.prm", Role::manager},
                                          {"ext.prm", Role::extract},
                                          {"pmp.prm", Role::pump},
                                          {"rep.prm", Role::replicat},
                                          {"GLOBALS", Role::globals}};
  std::size_t samples = 0;
  for (const std::string& file : disk().list(source_folder() / "config")) {
    if (file.ends_with(".service") || file.ends_with(".yml")) continue;
    CHECK(parse(roles.at(file), read_text(source_folder() / "config" / file)).notices.empty());
    ++samples;
  }
  CHECK(samples == roles.size());
}

}  // namespace
}  // namespace trailspan::test
