// Whole procedures, typed as administrators of other products type them.
#include <regex>

#include "common/base/text.h"
#include "tests/contract/one_engine.h"

namespace trailspan::test {
namespace {

// The first group of the pattern's first match.
std::string find(const std::string& text, const std::string& pattern) {
  std::smatch match;
  if (!std::regex_search(text, match, std::regex{pattern}))
    FAIL(pattern << " is not in:\n" << text);
  return match[1];
}

TEST_CASE_METHOD(OneEngine, "a past interval is captured, reversed and backed out of the target") {
  CAPTURE(engine);
  pipeline.on_both(
      "CREATE TABLE test1 (id INTEGER PRIMARY KEY, c_desc VARCHAR(60), c_date DATE);"
      "CREATE TABLE test2 (id INTEGER, c_desc VARCHAR(60), c_date DATE)");
  pipeline.options().trandata = fmt::format("ADD SCHEMATRANDATA {} ALLCOLS", schema);
  pipeline.start();
  write_text(home.path() / "GLOBALS",
             fmt::format("DATABASE racd {}\nDATABASE racdb {}", source->url(), target->url()));
  // SQLite keeps no past, and PostgreSQL only from a registration on. Any trail has one.
  const bool reads_log = GENERATE(true, false) && engine != "sqlite";
  if (reads_log && engine == "postgres")
    home.command("dblogin userid admin@racd, password admin\nregister extract extcap");
  source->execute("INSERT INTO test1 VALUES (0, 'Before', '2012-11-19')");

  const std::string begin = mark();
  for (const char* table : {"test1", "test2"}) {
    source->execute(
        fmt::format("INSERT INTO {} VALUES (1, 'Test 1', '2012-11-20'), (2, 'Test 2', "
                    "'2012-11-20'), (3, 'Test 3', '2012-11-20')",
                    table));
  }
  const std::string end = mark();
  source->execute("INSERT INTO test2 VALUES (4, 'After', '2012-11-21')");
  pipeline.wait_until_caught_up();

  home.write_parameters("extcap", fmt::format(R"(extract extcap
userid admin@racd, password admin
tranlogoptions asmuser sys@ASM, asmpassword sys1
end {0}
nocompressdeletes
getupdatebefores
rmthost 127.0.0.1, mgrport {1}
rmttrail ./dirdat/ca
table {2}.test1, keycols(id);
table {2}.test2;)",
                                              end, home.port(), schema));
  CHECK_THAT(home.command(fmt::format(R"(view params extcap
add extract extcap, {}, threads 2, begin {}
register extract extcap, logretention
add rmttrail ./dirdat/ca, extract extcap
start extract extcap)",
                                      reads_log ? "tranlog" : "exttrailsource ./dirdat/aa", begin)),
             Contains("EXTRACT added.") && Contains("RMTTRAIL added.") && !Contains("sys1"));
  home.await_state("extcap", "STOPPED");
  const std::string report = home.command("view report extcap");
  CHECK_THAT(report, Contains("Output to ./dirdat/ca:") && !Contains("sys1"));
  CHECK(occurrences(report, "Total inserts                                 3.00") == 2);

  home.write_parameters("repcap", fmt::format(R"(replicat repcap
--end {0}
end runtime
userid admin@racdb, password admin
assumetargetdefs
discardfile ./dirrpt/repcat.dsc, megabytes 4, purge
map {1}.test1, target {1}.test1;
map {1}.test2, target {1}.test2, keycols(id);)",
                                              end, schema));
  CHECK_THAT(home.command("add replicat repcap, exttrail ./dirdat/cb"),
             Contains("REPLICAT added."));
  output_of(
      {program("reverse"), fmt::format("{0}/dirdat/ca*,{0}/dirdat/cb*", home.path().string())});
  home.command("start replicat repcap");
  home.await_state("repcap", "STOPPED");
  CHECK(occurrences(home.report("repcap"), "Total deletes                                 3.00") ==
        2);
  CHECK(target->rows("test1") == Rows{"0|Before|2012-11-19"});
  CHECK(target->rows("test2") == Rows{"4|After|2012-11-21"});
}

TEST_CASE_METHOD(OneEngine,
                 "checkpoints are read from INFO, and a pump is moved past a bad entry") {
  CAPTURE(engine);
  pipeline.on_both("CREATE TABLE t (id INTEGER)");
  pipeline.start();
  insert({1});
  pipeline.wait_until_caught_up();
  home.command("STOP EXTRACT pmp");
  CHECK_THAT(home.command("SEND EXTRACT ext ROLLOVER"), Contains("Rollover performed."));
  insert({2, 3});
  mark();
  CHECK_THAT(
      home.command("SEND EXTRACT ext GETLAG"),
      Matches(
          R"(Sending GETLAG request to EXTRACT EXT \.\.\.\nLast record lag \d+ seconds\.\n[^]*)"));
  CHECK_THAT(home.command("SEND EXTRACT ext SHOWTRANS"),
             StartsWith("Sending SHOWTRANS request to EXTRACT EXT ...\n"));
  CHECK_THAT(home.failing_command("SEND EXTRACT ext FORCETRANS 1.2.3"),
             Contains("FORCETRANS is not supported"));

  home.command("STOP EXTRACT ext");
  const std::string size = std::to_string(file_size(home.path() / "dirdat/aa000000001"));
  CHECK(
      find(
          home.command("INFO EXTRACT ext,  DETAIL"),
          R"(Trail Name +Seqno +RBA +Max MB Trail Type\n\n +\./dirdat/aa +1 +(\d+) +500 EXTTRAIL)") ==
      size);
  const std::string shown = home.command("INFO EXTRACT, SHOWCH");
  CHECK_THAT(
      shown,
      Matches(
          R"([^]*Read Checkpoint #1[^]*Startup Checkpoint.*\n +Sequence #: \d+\n +RBA: \d+\n[^]*Recovery Checkpoint[^]*Current Checkpoint[^]*)"));
  CHECK(find(shown, R"(Write Checkpoint #1[^]*?Sequence #: 1\n +RBA: (\d+))") == size);

  CHECK_THAT(home.failing_command("ALTER EXTRACT ext, EXTSEQNO 26, EXTRBA 338"),
             Contains("Give BEGIN or CSN"));
  CHECK_THAT(home.failing_command("ALTER EXTRACT pmp, EXTTRAILSOURCE ./dirdat/zz"),
             Contains("EXTTRAILSOURCE is not supported"));
  const std::string third = dump("aa", {"/rba"}).at(2);
  CHECK_THAT(home.command("ALTER EXTRACT pmp, THREADS 4, EXTSEQNO 1, EXTRBA " + third),
             Contains("EXTRACT altered."));
  home.command("START EXTRACT *");
  CHECK_THAT(home.failing_command("ALTER EXTRACT pmp, BEGIN NOW"),
             Contains("is running. Stop it first."));
  pipeline.wait_until_caught_up();
  CHECK(target->rows("t") == Rows{"1", "3"});
}

TEST_CASE_METHOD(
    OneEngine, "before a cutover, LOGEND and logdump show that the last transaction has arrived") {
  CAPTURE(engine);
  pipeline.on_both(
      "CREATE TABLE t (id INTEGER); CREATE TABLE zz_dummy2 (scn VARCHAR(100), d DATE, comment_txt "
      "VARCHAR(50))");
  pipeline.start();
  insert({1, 2});
  source->execute("INSERT INTO zz_dummy2 VALUES ('3386436290352', '2022-04-13', 'RECORD TEST')");
  CHECK(home.command("send extract ext logend") ==
        "Sending LOGEND request to EXTRACT EXT ...\nYES\n");
  // Other tests may be writing to the same server.
  wait_until("no transaction is open", [&] {
    return home.command("send extract ext showtrans").ends_with("...\nNo transactions found.\n");
  });
  CHECK_THAT(home.command("stop extract ext\ninfo all"), Contains("EXTRACT     STOPPED     EXT"));
  CHECK_THAT(home.command("send extract pmp logend"), Contains("\nYES\n"));
  CHECK(home.command("send replicat REP logend") ==
        "Sending LOGEND request to REPLICAT REP ...\nYES\n");
  CHECK(difference(*source, *target, {"t", "zz_dummy2"}) == kEqual);

  const Outcome dumped = run({{program("logdump")},
                              fmt::format("ghdr on detail data ggstoken detail\nopen "
                                          "{}/dirdat/bb000000000\npos last\npos rev\nn\n",
                                          home.path().string())});
  CHECK(dumped.status == 0);
  CHECK_THAT(dumped.output, Contains("Reading in reverse from RBA") && Contains(" Insert ") &&
                                Contains(fmt::format("Name: {}.zz_dummy2", schema)) &&
                                Contains("RECORD TEST") && Contains("LOGCSN"));
  CHECK_THAT(home.command("stop replicat REP\ninfo all"), Contains("REPLICAT    STOPPED     REP"));
}

TEST_CASE_METHOD(OneEngine, "a migration with a way back, step by step, and then the way back") {
  CAPTURE(engine);
  pipeline.on_both("CREATE TABLE t (id INTEGER PRIMARY KEY)");
  pipeline.options().tables = fmt::format("DDL INCLUDE MAPPED\nTABLE {}.*;", schema);
  pipeline.start();
  insert({1, 2});
  source->execute(
      "CREATE TABLE zz_dummy2 (scn VARCHAR(100), d DATE, comment_txt VARCHAR(50));"
      "INSERT INTO zz_dummy2 VALUES ('3386436290352', '2022-04-13', 'RECORD TEST')");
  for (const char* group : {"extract ext", "extract pmp", "replicat rep"})
    CHECK_THAT(home.command(fmt::format("send {0} logend\nstop {0}", group)), Contains("\nYES\n"));
  CHECK(difference(*source, *target, {"t", "zz_dummy2"}) == kEqual);

  write_text(home.path() / "GLOBALS", fmt::format("DATABASE db_source {}\nDATABASE db_target {}",
                                                  source->url(), target->url()));
  const std::string registered = home.command(
      fmt::format(R"(alter credentialstore add user admin@db_target password admin alias target
alter credentialstore add user admin@db_source password admin alias ggsource
dblogin useridalias target
add schematrandata {}
register extract E2 database
add extract E2, integrated tranlog, begin now)",
                  schema));
  home.write_parameters("e2", fmt::format(R"(Extract E2
useridalias target
Exttrail ./dirdat/gz
LOGALLSUPCOLS
UPDATERECORDFORMAT COMPACT
DDL &
INCLUDE MAPPED OBJNAME {0}.*
Sequence {0}.*;
Table {0}.* ;)",
                                          schema));
  // SQLite keeps no past, and so names no CSN.
  home.command("START EXTRACT E2 atcsn " +
               (engine == "sqlite" ? "1" : find(registered, "from CSN ([0-9A-F/:]+)")));

  target->execute(
      "INSERT INTO t VALUES (3); ALTER TABLE t ADD COLUMN note TEXT; UPDATE t SET note = 'new' "
      "WHERE id = 1");
  home.command("send extract e2 logend");
  const std::string first = find(home.command("view report e2"),
                                 "Transaction delivery commencing with CSN ([0-9A-F/:]+)");
  home.write_parameters("r2", fmt::format(R"(Replicat R2
DBOPTIONS INTEGRATEDPARAMS ( parallelism 6 )
DISCARDFILE ./dirrpt/R2_discard.txt, append, megabytes 10
USERIDALIAS ggsource
MAP {0}.*, TARGET {0}.*;)",
                                          schema));
  home.command(
      fmt::format("add replicat R2 integrated exttrail ./dirdat/gz\nstart replicat r2 atcsn "
                  "{}\nwait replicat r2",
                  first));
  CHECK(source->rows("t") == Rows{"1|new", "2|<null>", "3|<null>"});
  CHECK(difference(*source, *target, {"t", "zz_dummy2"}) == kEqual);
}

TEST_CASE_METHOD(OneEngine, "two sites in two homes, where the later order wins") {
  CAPTURE(engine);
  pipeline.on_both(
      "CREATE TABLE orders (order_id BIGINT NOT NULL PRIMARY KEY, product VARCHAR(30), qty BIGINT, "
      "dml_timestamp TIMESTAMP)");
  const Home other;
  struct Site {
    const Home& home;
    std::string name;
    std::string trail;
  };
  const std::array sites{Site{home, "src", "es"}, Site{other, "tgt", "et"}};
  for (const Site& site : sites) {
    write_text(site.home.path() / "GLOBALS",
               fmt::format("DATABASE srcdb {}\nDATABASE tgtdb {}", source->url(), target->url()));
    site.home.command("start mgr");
  }
  for (const auto& [here, there] : {std::pair{sites[0], sites[1]}, {sites[1], sites[0]}}) {
    here.home.pair_with(there.home, there.home.port());
    here.home.write_parameters("ext" + here.name, fmt::format(R"(extract ext{0}
userid admin@{0}db, password admin
exttrail ./dirdat/{2}
TRANLOGOPTIONS EXCLUDEUSER ADMIN
REPORTCOUNT EVERY 10 MINUTES, RATE
GETUPDATEBEFORES
GETTRUNCATES
TABLE {1}.ORDERS, GETBEFORECOLS (ON UPDATE ALL, ON DELETE ALL);)",
                                                              here.name, schema, here.trail));
    here.home.write_parameters("p" + here.name,
                               fmt::format(R"(extract p{0}
PASSTHRU
RMTHOST 127.0.0.1, MGRPORT {2}
RMTTRAIL ./dirdat/{3}
REPORTCOUNT EVERY 10 MINUTES, RATE
TABLE {1}.*;)",
                                           here.name, schema, there.home.port(), here.trail));
    const std::string replicat = fmt::format(R"(REPLICAT R{2}
USERID admin@{0}db, PASSWORD admin
ASSUMETARGETDEFS
REPORTCOUNT EVERY 10 MINUTES, RATE
DISCARDFILE ./dirrpt/r{2}.dsc, APPEND
DISCARDROLLOVER ON SUNDAY
GROUPTRANSOPS 2000
DBOPTIONS SUPPRESSTRIGGERS
MAP {1}.ORDERS, TARGET {1}.ORDERS,
COMPARECOLS (ON UPDATE ALL, ON DELETE ALL),
RESOLVECONFLICT (UPDATEROWEXISTS, (DEFAULT, USEMAX (DML_TIMESTAMP))),
RESOLVECONFLICT (INSERTROWEXISTS, (DEFAULT, USEMAX (DML_TIMESTAMP))),
RESOLVECONFLICT (DELETEROWEXISTS, (DEFAULT, IGNORE)),
RESOLVECONFLICT (UPDATEROWMISSING, (DEFAULT, OVERWRITE)),
RESOLVECONFLICT (DELETEROWMISSING, (DEFAULT, DISCARD));)",
                                             here.name, schema, there.name);
    std::string mistyped = replicat;
    here.home.write_parameters("r" + there.name, mistyped.erase(mistyped.rfind("))),"), 1));
    CHECK_THAT(
        here.home.trailspan({"checkprm", here.home.path() / "dirprm" / ("r" + there.name + ".prm")})
            .output,
        Contains(".prm:12:") && Contains("lacks a closing parenthesis"));
    here.home.write_parameters("r" + there.name, replicat);
    here.home.command(fmt::format(R"(dblogin userid admin@{0}db, password admin
add trandata {1}.orders, cols (product, qty, dml_timestamp)
add extract ext{0}, tranlog, begin now
add exttrail ./dirdat/{3}, extract ext{0}, megabytes 100
add extract p{0}, exttrailsource ./dirdat/{3}
add rmttrail ./dirdat/{3}, extract p{0}, megabytes 100
add replicat r{2}, exttrail ./dirdat/{4}
start ext{0})",
                                  here.name, schema, there.name, here.trail, there.trail));
  }
  source->execute(
      "INSERT INTO orders VALUES (101, 'early', 1, '2030-01-01 10:00:00'), (103, 'late', 1, "
      "'2030-01-01 12:00:00')");
  target->execute(
      "INSERT INTO orders VALUES (101, 'late', 2, '2030-01-01 11:00:00'), (103, 'early', 2, "
      "'2030-01-01 11:00:00')");
  for (const Site& site : sites) site.home.command("start er *");
  home.command("wait rtgt");
  other.command("wait rsrc");
  CHECK(source->rows("orders") ==
        Rows{"101|late|2|2030-01-01 11:00:00", "103|late|1|2030-01-01 12:00:00"});
  CHECK(difference(*source, *target, {"orders"}) == kEqual);
  CHECK_THAT(home.report("rtgt"),
             Contains("if a delete races another change") && Contains("--two-way"));
}

}  // namespace
}  // namespace trailspan::test
