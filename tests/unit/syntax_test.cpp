#include <fmt/format.h>

#include "common/base/text.h"
#include "common/params/parser.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

using params::Role;
using params::Settings;

std::string opening(Role role) {
  if (role == Role::manager) return "PORT 7809\n";
  return role == Role::replicat ? "REPLICAT r\nTARGETDB d\nMAP z.z, TARGET z.z;\n"
                                : "EXTRACT e\nSOURCEDB d\nTABLE z.z;\n";
}

void add_trails_and_tables(std::vector<std::string>& parts, const Settings& settings) {
  for (const params::Output& output : settings.outputs) {
    if (output.trail.name.text() == "./usual") continue;
    parts.push_back(fmt::format(
        "{}{}{} {}", output.host ? fmt::format("{}:{}", output.host->host, output.host->port) : "",
        output.trail.name.text(), output.encrypts == true ? " encrypted" : "",
        output.tables.included.back().source.spelling()));
  }
  for (const mapping::Rule& rule : settings.tables.included) {
    if (rule.source.spelling() == "z.z") continue;
    parts.push_back(rule.source.spelling() +
                    (rule.target.table.text.empty() ? "" : ">" + rule.target.spelling()) +
                    (rule.old_values.are_wanted() ? " whole" : ""));
  }
}

// What a file says beyond its opening, and what it is told has no effect.
std::string meaning(const Settings& settings) {
  std::vector<std::string> parts;
  const params::Login& login = settings.login;
  if (!login.user.empty())
    parts.push_back(fmt::format("{} {}/{}{}", login.database, login.user, login.password,
                                login.is_encrypted ? " encrypted" : ""));
  add_trails_and_tables(parts, settings);
  for (const auto& [name, value] : settings.environment)
    parts.push_back(fmt::format("{}={}", name, value));
  if (settings.end) parts.push_back("end " + trail::format_commit_time(*settings.end));
  for (const Schedule& each : settings.reporting.statistics)
    parts.push_back(
        fmt::format("report {} {}:{}", each.weekday.value_or(-1), each.hour, each.minute));
  if (const auto& every = settings.reporting.count_every)
    parts.push_back(fmt::format("count {}s {}", *every / 1s, settings.reporting.shows_rate));
  if (const auto& alerts = settings.source_alerts; alerts.interval != 1min)
    parts.push_back(
        fmt::format("warn {}s {}s", alerts.long_transaction / 1s, alerts.interval / 1s));
  for (const auto& rule : settings.purge)
    parts.push_back(fmt::format("purge {} {}h", rule.pattern.string(), rule.keep_time / 1h));
  for (const auto& rule : settings.autorestart)
    parts.push_back(fmt::format("restart {} {}s", rule.retries, rule.wait / 1s));
  for (const auto& rule : settings.access)
    parts.push_back(fmt::format("{} {}", rule.allows ? "allow" : "deny", rule.address));
  for (const std::string& notice : settings.notices) {
    const std::size_t start = notice.find(' ') + 1;
    parts.push_back("~" + notice.substr(start, notice.find(' ', start) - start));
  }
  return join(parts, "; ");
}

Settings parse(Role role, const std::string& text) {
  const bool needs_trail =
      role == Role::extract && to_upper(text).find("TRAIL ") == std::string::npos;
  return params::parse(opening(role) + (needs_trail ? "EXTTRAIL usual\n" : "") + text, "x.prm",
                       role);
}

constexpr Role kE = Role::extract;
constexpr Role kR = Role::replicat;
constexpr Role kM = Role::manager;

struct Case {
  Role role;
  const char* text;
  const char* expected;
};

constexpr auto kQuirks = std::to_array<Case>({
    {kE, "ExtTrail ./dirdat/aa", "./dirdat/aa z.z"},
    {kE, "-- nightly feed\n-- Größe\nCOMMENT so\n  TABLE a.t; -- why ", "a.t"},
    {kR, "USERID app PASSWORD pw", "d app/pw"},
    {kM, "PURGEOLDEXTRACTS ./dirdat/* , USECHECKPOINTS,MINKEEPDAYS 2", "purge ./dirdat/* 48h"},
    {kM, "PURGEOLDEXTRACTS", "purge ./dirdat/* 0h"},
    {kM, "ACCESSRULE, PROG *, IPADDR 192.0.2.*, ALLOW\nACCESSRULE DENY", "allow 192.0.2.*; deny *"},
    {kM, "AUTORESTART ER *, WAITMINUTES 1, RETRIES 5", "restart 5 60s"},
    {kM, "DYNAMICPORTLIST 7810-7815, 7820 PURGEOLDEXTRACTS",
     "purge ./dirdat/* 0h; ~DYNAMICPORTLIST"},
    {kR, "MAP a.t, TARGET b.t WHERE (id < 9);", "a.t>b.t"},
    {kR, "MAP a.t, TARGET b.t,\nCOLMAP (USEDEFAULTS);", "a.t>b.t"},
    {kR, "MAP a.t, & \nTARGET b.t;\nUSERID app, &\nPASSWORD pw", "d app/pw; a.t>b.t"},
    {kE, "TABLE a.* ;\nTABLE a.t?;", "a.*; a.t?"},
    {kE, "SOURCEDB shop, USERID app, PASSWORD pw", "shop app/pw"},
    {kE, "SPECIALRUN, TRANLOG", "~SPECIALRUN; ~TRANLOG"},
    {kE, "USERID c##cap@db1", "d c##cap@db1/"},
    {kE, "USERID cap@db.example:5432/shop", "d cap@db.example:5432/shop/"},
    {kE,
     "TABLE a.t, TOKENS (TK-CSN = @GETENV('TRANSACTION','CSN'), x = @getenv('transaction','xid'));",
     "a.t"},
    {kR,
     "MAP a.t, TARGET b.t, COLMAP (a = @TOKEN ('TK-CSN'), b = @DATENOW(), c = @GETENV "
     "(\"GGHEADER\",\"OPTYPE\"));",
     "a.t>b.t"},
    {kE, "TABLE public.\"OrderLines\";", "public.\"OrderLines\""},
    {kR, "MAP a.t, TARGET b.t, WHERE (qty = @PRESENT AND qty <> @NULL);", "a.t>b.t"},
    {kR, "SOURCECATALOG db1\nMAP db1.hr.*, TARGET hr.*;", "hr.*>hr.*; ~SOURCECATALOG"},
    {kR, "MAP *.*, TARGET *.*; MAP a.t, TARGET b.*;", "*.*>*.*; a.t>b.*"},
    {kR, "SETENV (A = \"x\")\nSETENV (B='x')\nSETENV (C = x)\nSETENV D=x", "A=x; B=x; C=x; D=x"},
    {kE, "EXTTRAIL dirdat/aa", "./dirdat/aa z.z"},
    {kE, "EXTTRAIL /srv/t/aa", "/srv/t/aa z.z"},
    {kE, "EXTTRAIL ./dirdat/E1", "./dirdat/E1 z.z"},
    {kE, "EXTTRAIL dirdat/1t", "./dirdat/1t z.z"},
    {kE, R"(EXTTRAIL C:\gg\dirdat\aa)", "./dirdat/aa z.z"},
    {kE, R"(EXTTRAIL .\dirdat\aa)", "./dirdat/aa z.z"},
    {kE, "EXTTRAIL aa, FORMAT RELEASE 12.2", "./aa z.z; ~FORMAT"},
    {kE, "END 2030-01-02 03:04:05 REPORT AT 00:05",
     "end 2030-01-02 03:04:05.000000; report -1 0:5"},
    {kE, "END 2030/01/02:03:04:05.25\nREPORT ON friday AT 23:30",
     "end 2030-01-02 03:04:05.250000; report 5 23:30"},
    {kE, "WARNLONGTRANS 1H, CHECKINTERVAL 5M", "warn 3600s 300s"},
    {kE, "WARNLONGTRANS 2 hours CHECKINTERVAL 90secs", "warn 7200s 90s"},
    {kR, "REPORTCOUNT EVERY 1 MINUTES RATE", "count 60s true"},
    {kR, "USERID a, PASSWORD AABBCC, BLOWFISH, ENCRYPTKEY DEFAULT", "d a/AABBCC encrypted"},
    {kE, "TRANLOGOPTIONS _SOMETHING 8, ASMUSER sys@ASM, ASMPASSWORD pw",
     "~_SOMETHING; ~ASMUSER; ~ASMPASSWORD"},
    {kR, "DBOPTIONS INTEGRATEDPARAMS (parallelism 2)\nBATCHSQL", "~INTEGRATEDPARAMS"},
    {kE, "RMTTRAIL bb\nRMTHOST far, PORT 7810", "far:7810./bb z.z"},
    {kR,
     "MACRO #up PARAMS (#c) BEGIN @STRUP(#c) END;\nMAP a.t, TARGET b.t, COLMAP (x=#up(name), y = "
     "#up(city));",
     "a.t>b.t"},
    {kR, "MACRO #onerr\nBEGIN\n, TARGET ops.errs\nEND;\nMAP a.t #onerr();", "a.t>ops.errs"},
    {kR,
     "MACRO #m PARAMS (#t, #to)\nBEGIN\nMAP a.#t, TARGET #to.#t_old;\nEND;\n#m(x, b)\n#M (y,\n c)",
     "a.x>b.x_old; a.y>c.y_old"},
    {kR, "MAP source.t, TARGET target.t;\nREPLICAT map", "source.t>target.t"},
    {kE, "NOCOMPRESSDELETES\nCOMPRESSUPDATES\nTABLE a.t;\nCOMPRESSDELETES\nTABLE a.u;",
     "a.t whole; a.u"},
    {kE,
     "EXTTRAIL aa\nENCRYPTTRAIL AES192\nRMTHOST h\nRMTTRAIL bb\nTABLE "
     "a.t;\nNOENCRYPTTRAIL\nRMTHOST i\nRMTTRAIL bb\nTABLE a.u;",
     "./aa encrypted z.z; h:7809./bb encrypted a.t; i:7809./bb a.u; a.t; a.u"},
});

TEST_CASE("parameters are read as people really write them") {
  for (const auto& [role, text, expected] : kQuirks) {
    CAPTURE(text);
    CHECK(meaning(parse(role, text)) == expected);
  }
}

TEST_CASE("a task's file needs no name") {
  CHECK(params::parse("SPECIALRUN\nTARGETDB d\nMAP a.t, TARGET a.t;", "x.prm", kR).is_task);
  CHECK(params::parse("SOURCEISTABLE\nSOURCEDB d\nEXTFILE f\nTABLE a.t;", "x.prm", kE).is_task);
}

constexpr auto kMistakes = std::to_array<Case>({
    {kM, "LAGREPORTSHOURS 1",
     "x.prm:2:1: expected a parameter, not 'LAGREPORTSHOURS'. Did you mean LAGREPORTHOURS?"},
    {kE, "RMHOST h", "x.prm:5:1: expected a parameter, not 'RMHOST'. Did you mean RMTHOST?"},
    {kE, "RMTRAIL bb", "x.prm:4:1: expected a parameter, not 'RMTRAIL'. Did you mean RMTTRAIL?"},
    {kR, "ASSUME TARGETDEFS",
     "x.prm:4:1: expected a parameter, not 'ASSUME'. Did you mean ASSUMETARGETDEFS?"},
    {kR, "GETTRUNCATE",
     "x.prm:4:1: expected a parameter, not 'GETTRUNCATE'. Did you mean GETTRUNCATES?"},
    {kR, "BATCHSQL BATCHSIZE 5", "x.prm:4:10: expected a parameter, not 'BATCHSIZE'."},
    {kR, "MAP a.t, TARGET b.t, COLSEXCEPT (x);", "x.prm:4:22: COLSEXCEPT is not an option of MAP."},
    {kE, "TRAIL aa", "x.prm:4:1: expected a parameter, not 'TRAIL'."},
    {kR, "MAP a.t, TARGET b.t, RESOLVECONFLICT (UPDATEROWEXISTS, (DEFAULT, USELATESTVERSION));",
     "x.prm:4:66: expected a resolution, not 'USELATESTVERSION'"},
    {kR,
     "MAP a.t, TARGET b.t, RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, USEMAX "
     "(ts)),\nRESOLVECONFLICT (DELETEROWEXISTS, (DEFAULT, IGNORE));",
     "x.prm:4:77: this RESOLVECONFLICT lacks a closing parenthesis"},
    {kR, "MAP a.t, TARGET b.t, RESOLVECONFLICT (DELETEROWMISSING, (DEFAULT, OVERWRITE));",
     "OVERWRITE cannot resolve DELETEROWMISSING"},
    {kR, "MAP a.t, TARGET b.t, HANDLECOLLISIONS, COMPARECOLS (ON UPDATE ALL);",
     "this MAP has conflict rules, and another way"},
    {kE, "ADD EXTTRAIL aa",
     "x.prm:4:1: ADD does not belong in an extract's parameters. It is a command"},
    {kR, "# nightly", "x.prm:4:1: expected a parameter, not '#'. A comment starts with --."},
    {kM, "DYNAMICPORTLIST 7810\u20137815",
     "x.prm:2:17: '7810\u20137815' is not a port or a range of ports. Write a range with a plain "
     "hyphen"},
    {kR, "REPLICAT tenletters", "x.prm:4:10: 'tenletters' cannot name a group."},
    {kR, "MAP a.t, TARGET b.t,\nCOLMAP (a = @IF(b, 1, 2);", "x.prm:5:8: this ( is not closed."},
    {kM, "PORT {{ port }}", "x.prm:2:6: '{{' is a placeholder."},
    {kM, "PORT <port>", "x.prm:2:6: '<port>' is a placeholder."},
    {kM, "PORT ${TRAILSPAN_UNSET}",
     "x.prm:2:6: the environment variable TRAILSPAN_UNSET is not set."},
    {kM, "ACCESSRULE, IPADDR db1.example, DENY", "x.prm:2:20: 'db1.example' is not an IP address."},
    {kE, "DDL &\nINCLUDE MAPPED INSTR 'x'", "x.prm:6:16: INSTR is not supported"},
    {kE, "DDL INCLUDE", "expected MAPPED, ALL, OPTYPE, OBJTYPE or OBJNAME"},
    {kE, "DDL EXCLUDE OBJTYPE 'tabel'", "x.prm:5:21: there is no OBJTYPE 'TABEL'."},
    {kE, "DDL\nDDL EXCLUDE OPTYPE DROP", "x.prm:6:1: DDL is given twice."},
    {kR, "DDLERROR 12 IGNORE", "x.prm:4:10: expected an error, or its SQLSTATE"},
    {kR, "DDLOPTIONS REPORT, MAPSCHEMAS", "x.prm:4:20: MAPSCHEMAS is not supported"},
    {kE, "EXCLUDETAG NULL", "x.prm:5:12: 'NULL' is not a tag"},
    {kE, "GETREPLICATES", "x.prm:5:1: this holds for whole transactions"},
    {kE, "TWOWAY SITE 1", "x.prm:5:1: this holds for whole transactions"},
    {kE, "TRANLOGOPTIONS BUFSIZE 9, EXCLUDEUSER ggs",
     "x.prm:5:39: the transactions of user ggs cannot be left out"},
    {kR, "DBOPTIONS SETTAG 0x1", "x.prm:4:18: '0x1' is not a tag"},
    {kE, "ENCRYPTTRAIL AES256 KEYNAME k", "x.prm:4:21: KEYNAME is not supported"},
    {kE, "END 01/02/2030", "'01/02/2030' is not a time. Write it as in 2030-01-02 03:04:05."},
    {kE, "EXTTRAIL aa\nEXTTRAIL bb", "trail ./bb has no TABLE."},
    {kE, "EXTTRAIL aa\nEXTTRAIL ./aa\nTABLE a.t;", "trail ./aa is named twice."},
    {kR, "MACRO #m BEGIN MAP a.t,", "x.prm:4:7: macro #m has no END;"},
    {kR, "MACRO #m PARAMS (#a) BEGIN #a END;\n#m(1, 2)", "x.prm:5:1: #m takes 1 argument, not 2."},
    {kR, "MACRO #m BEGIN #m() END;\n#m()", "macros and files nest more than 32 deep"},
    {kR, "MACRO #m PARAMS (#a) BEGIN #m(#a#a#a) END;\n#m(x)", "this word grows past 4096 bytes"},
    {kR, "MACRO #m PARAMS (#a) BEGIN #m(#a #a #a) END;\n#m(x)",
     "the parameters expand to too much text"},
    {kR, "INCLUDE ./dirprm/none.mac", "x.prm:4:9: cannot include dirprm/none.mac: it is missing."},
});

TEST_CASE("mistakes that people publish are refused with their place") {
  for (const auto& [role, text, expected] : kMistakes) {
    CAPTURE(text);
    CHECK_THROWS_WITH(parse(role, text), Contains(expected));
  }
}

TEST_CASE("INCLUDE starts at the home, and a mistake in a library names that file") {
  const TemporaryFolder home;
  create_directory(home.path() / "dirprm");
  const auto read = [&](const std::string& library) {
    write_text(home.path() / "dirprm/lib.mac", library);
    return params::parse(
        "REPLICAT r\nINCLUDE ./dirprm/lib.mac\n#login(hunter2)\nMAP a.t, TARGET b.t;",
        home.path() / "dirprm/r.prm", kR);
  };
  const Settings settings = read(
      "\xEF\xBB\xBFMACRO #login PARAMS (#p)\r\nBEGIN\r\nTARGETDB d, USERID u, PASSWORD #p\r\nEND;");
  CHECK(meaning(settings) == "d u/hunter2; a.t>b.t");
  CHECK_THAT(join(settings.shown, "\n"), !Contains("hunter2"));
  CHECK_THROWS_WITH(read("\n  TARGETBD d"),
                    Contains("dirprm/lib.mac:2:3: ") && Contains("Did you mean TARGETDB?"));
  CHECK_THROWS_WITH(read("OBEY dirprm/lib.mac"), Contains("nest more than 32 deep"));
}

}  // namespace
}  // namespace trailspan::test
