// The ways in which a load from PostgreSQL could miss or double a row.
#include <fmt/core.h>

#include <csignal>

#include "tests/support/bank.h"
#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

void await_row(Database& database, const std::string& query) {
  wait_until(query, [&] { return !database.query(query).empty(); });
}

constexpr const char* kBlockedReader =
    "SELECT FROM pg_stat_activity WHERE application_name = 'trailspan snapshot' AND wait_event = "
    "'relation' AND datname = current_database() AND query LIKE '%LOCK TABLE%'";

// Holds a load between its snapshot and its first row: none is asked for until the replicat has
// looked into the target's tables.
struct HeldLoad : Scenario {
  HeldLoad() : Scenario{{.manager = "AUTORESTART EXTRACT *, WAITSECONDS 0"}} {}

  void hold_after_snapshot(const std::string& table, const std::string& command) {
    holder->execute(fmt::format("BEGIN; LOCK {} IN ACCESS EXCLUSIVE MODE", table));
    load.emplace(home.ggsci_launch(command));
    await_row(target, "SELECT FROM pg_locks WHERE NOT granted");
  }

  std::unique_ptr<Database> holder = target.connect();
  std::optional<Subprocess> load;
};

TEST_CASE("a commit that is logged but not yet visible is neither lost nor doubled") {
  ScenarioWithOwnServers scenario{
      {"synchronous_standby_names = 'absent'", "synchronous_commit = local"}};
  scenario.pipeline.on_both("CREATE TABLE t (n int)");
  scenario.pipeline.start();
  std::jthread writer{[session = std::shared_ptr{scenario.source.connect()}] {
    session->execute("SET synchronous_commit = on; INSERT INTO t VALUES (1)");
  }};
  await_row(scenario.source, "SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'");

  Subprocess load{scenario.home.ggsci_launch("LOAD REPLICAT rep")};
  wait_until("the load waits", [&] {
    return scenario.home.command("INFO rep").find("waiting for a snapshot") != std::string::npos;
  });
  scenario.source.execute(
      "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
  CHECK_THAT(load.finish().output, Contains("Loaded public.t: 1 row,"));
  scenario.pipeline.wait_until_caught_up();
  CHECK(scenario.target.rows("t") == Rows{"1"});
}

TEST_CASE_METHOD(
    Scenario, "an open transaction is named after a while, and the other tables flow meanwhile") {
  pipeline.on_both("CREATE TABLE t (n int); CREATE TABLE other (n int)");
  pipeline.start();
  const auto blocker = source.connect();
  const std::string session = blocker->value("SELECT pg_backend_pid()");
  blocker->execute("BEGIN; INSERT INTO t VALUES (1)");

  Subprocess load{home.ggsci_launch("LOAD REPLICAT rep, TABLE public.t")};
  wait_until("the load waits", [&] {
    return home.command("INFO rep").find("waiting for a snapshot") != std::string::npos;
  });
  source.execute("INSERT INTO other VALUES (1)");
  await_row(target, "SELECT FROM other");
  CHECK(load.is_running());
  CHECK_THAT(load.finish().output,
             Contains("ERROR: cannot take a snapshot") && Contains("session " + session));
  CHECK(source.value(
            "SELECT count(*) FROM pg_replication_slots WHERE database = current_database()") ==
        "1");

  blocker->execute("COMMIT");
  CHECK(pipeline.difference({"t", "other"}) == kEqual);
}

TEST_CASE_METHOD(HeldLoad, "changes that race the copy are applied on top of it") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, n int, doc text)");
  source.execute(
      "INSERT INTO t SELECT i, 0, CASE WHEN i % 50000 = 1 THEN (SELECT string_agg(md5(j || '' || "
      "i), '') FROM generate_series(1, 3000) j) END FROM generate_series(1, 400000) i");
  pipeline.start();
  hold_after_snapshot("t", "LOAD REPLICAT rep, TABLE public.t");

  source.execute("DELETE FROM t WHERE id IN (2, 399999)");
  source.execute("UPDATE t SET n = 1 WHERE id IN (1, 50001)");
  source.execute("UPDATE t SET id = -1 WHERE id = 350001");
  source.execute("UPDATE t SET id = 500000 WHERE id = 100001");
  holder->execute("COMMIT");
  CHECK_THAT(load->finish().output, Contains("Loaded public.t: 400,000 rows"));
  CHECK(pipeline.difference({"t"}) == kEqual);
}

TEST_CASE_METHOD(HeldLoad, "DDL between the snapshot and the copy makes that table start again") {
  const std::string ddl = GENERATE(
      "ALTER TABLE t ALTER a TYPE bigint", "VACUUM FULL t",
      "TRUNCATE t; INSERT INTO t VALUES (7, 8, 9)",
      "ALTER TABLE t RENAME a TO c; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME c TO b");
  CAPTURE(ddl);
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, a int, b int)");
  source.execute("INSERT INTO t VALUES (1, 2, 3)");
  pipeline.start();
  hold_after_snapshot("t", "LOAD REPLICAT rep, TABLE public.t");
  source.execute(ddl);
  holder->execute("COMMIT");

  CHECK_THAT(load->finish().output, Contains("Loaded public.t: 1 row,"));
  CHECK_THAT(home.report("rep"), Contains("table public.t was altered before it had been read"));
  CHECK(target.query("SELECT id, a, b FROM t") == source.query("SELECT id, a, b FROM t"));
}

TEST_CASE_METHOD(HeldLoad,
                 "when the extract dies, the tables that are whole are not copied again") {
  pipeline.on_both("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)");
  source.execute("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)");
  pipeline.start();
  hold_after_snapshot("a", "LOAD REPLICAT rep");
  const auto locker = source.connect();
  locker->execute("BEGIN; LOCK b IN ACCESS EXCLUSIVE MODE");
  source.execute("INSERT INTO a VALUES (3)");
  holder->execute("COMMIT");
  await_row(source, kBlockedReader);
  await_row(target, "SELECT FROM a");
  const std::string copy_of_a = target.value("SELECT xmin FROM a WHERE id = 1");

  home.kill("ext");
  locker->execute("COMMIT");
  CHECK(load->finish().status == 0);
  CHECK(pipeline.difference({"a", "b"}) == kEqual);
  CHECK(target.value("SELECT xmin FROM a WHERE id = 1") == copy_of_a);
}

TEST_CASE_METHOD(
    HeldLoad,
    "a replicat that dies between a table's copy and its catch-up applies each change once") {
  pipeline.on_both("CREATE TABLE a (n int); CREATE TABLE b (n int); CREATE TABLE flowing (n int)");
  source.execute("INSERT INTO a VALUES (1)");
  pipeline.options().megabytes = 1;
  pipeline.start();
  hold_after_snapshot("a", "LOAD REPLICAT rep, TABLE public.?");
  const auto locker = source.connect();
  locker->execute("BEGIN; LOCK b IN ACCESS EXCLUSIVE MODE");
  holder->execute("COMMIT");
  source.execute("INSERT INTO a VALUES (2)");
  source.execute("INSERT INTO flowing SELECT generate_series(1, 200000)");
  await_row(target, "SELECT FROM flowing, a LIMIT 1");
  CHECK(target.rows("a") == Rows{"1"});
  // The file in which the change waits is kept from being purged.
  CHECK(home.trail_files("bb").size() > 1);
  CHECK_THAT(home.command("INFO rep"), Contains("Loading:") && Contains("bb000000000"));

  home.kill("rep");
  source.execute("INSERT INTO a VALUES (4)");
  locker->execute("COMMIT");
  home.command("START rep");
  CHECK(pipeline.difference({"a", "b", "flowing"}) == kEqual);
  CHECK(target.rows("a") == Rows{"1", "2", "4"});
}

TEST_CASE_METHOD(HeldLoad, "deleting a replicat in the middle of a load brings the indexes back") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY, n int); CREATE INDEX ON t (n)");
  source.execute("INSERT INTO t SELECT i, i FROM generate_series(1, 50000) i");
  const std::string indexes = "SELECT indexdef FROM pg_indexes WHERE tablename = 't' ORDER BY 1";
  pipeline.start();
  hold_after_snapshot("t", "LOAD REPLICAT rep, TABLE public.t");
  home.command("STOP ext");
  holder->execute("COMMIT");
  await_row(target,
            "SELECT WHERE NOT EXISTS (SELECT FROM pg_index WHERE indrelid = 't'::regclass)");

  home.command("STOP rep\nDELETE rep");
  CHECK(target.query(indexes) == source.query(indexes));
  CHECK(target.rows("trailspan.instantiations").empty());
}

TEST_CASE_METHOD(Scenario, "LOAD mends a table whose rows changed without being logged") {
  pipeline.on_both("CREATE TABLE t (id int) PARTITION BY LIST (id)");
  target.execute("CREATE TABLE rest PARTITION OF t DEFAULT");
  pipeline.options().tables = "TABLE public.t;";
  source.execute(
      "CREATE TABLE one PARTITION OF t FOR VALUES IN (1); CREATE TABLE two AS SELECT 2 AS id");
  pipeline.start();
  source.execute("ALTER TABLE t ATTACH PARTITION two FOR VALUES IN (2)");
  CHECK_THAT(home.await_abend("rep"), Contains(R"(Run LOAD REPLICAT REP, TABLE "public"."t")"));
  home.command(R"(LOAD REPLICAT REP, TABLE "public"."t")");
  CHECK(target.rows("t") == Rows{"2"});
}

TEST_CASE_METHOD(Scenario, "ranges depend on no key, and every row is copied under its own table") {
  pipeline.on_both(R"(
    CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
    CREATE TYPE size AS ENUM ('small', 'large');
    CREATE TABLE words (word text COLLATE blind, size size, PRIMARY KEY (word, size));
    CREATE TABLE sparse (id bigint PRIMARY KEY); CREATE TABLE bare ();
    CREATE TABLE parent (id int); CREATE TABLE child () INHERITS (parent);
    CREATE TABLE parted (id int, v text) PARTITION BY RANGE (id);
    CREATE TABLE low (v text, id int); ALTER TABLE parted ATTACH PARTITION low FOR VALUES FROM (0) TO (10);
    CREATE TABLE high PARTITION OF parted DEFAULT)");
  source.execute(R"(
    INSERT INTO words SELECT CASE i % 2 WHEN 0 THEN upper(md5(i::text)) ELSE md5(i::text) END, 'large' FROM generate_series(1, 300000) i;
    INSERT INTO sparse VALUES (1), (4611686018427387904); INSERT INTO bare DEFAULT VALUES;
    INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2);
    INSERT INTO parted VALUES (1, 'low'), (50, 'high'))");
  pipeline.start();
  home.command("LOAD REPLICAT rep\nVERIFY REPLICAT rep");
  CHECK(pipeline.difference({"words", "sparse", "bare", "ONLY parent", "child", "parted", "low"}) ==
        kEqual);
  CHECK(target.value("SELECT count(*) FROM pg_constraint WHERE conname = 'words_pkey'") == "1");
}

TEST_CASE_METHOD(Scenario, "a row policy that would hide rows from the copy is an error") {
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY)");
  source.execute(R"(
    CREATE ROLE restricted LOGIN REPLICATION; GRANT SELECT ON t TO restricted;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON t USING (id < 2);
    INSERT INTO t VALUES (1), (2))");
  CHECK_THAT(home.trailspan({"replicate", source.url_for("restricted"), target.url()}).output,
             Contains("a row security policy would hide rows"));

  home.command(fmt::format("DBLOGIN SOURCEDB {}\nADD TRANDATA public.t", source.url()));
  pipeline.options().source_url = source.url_for("restricted");
  pipeline.start();
  CHECK_THAT(home.failing_command("LOAD REPLICAT rep"), Contains("row-level security"));
  CHECK(target.rows("t").empty());
}

struct GrowingTable : Scenario {
  GrowingTable() {
    pipeline.on_both(
        "CREATE SCHEMA sysadm; CREATE TABLE sysadm.testme (owner text, object_id int)");
    insert(266'448);
    pipeline.options().trandata = "add schematrandata sysadm preparecsn";
    pipeline.options().tables = "TABLE sysadm.testme;";
    pipeline.options().maps =
        "DBOPTIONS ENABLE_INSTANTIATION_FILTERING\nMAP sysadm.*, TARGET sysadm.*;";
    pipeline.add();
    home.command("START EXTRACT *");
    // In the trail and in the copy alike: only its CSN keeps it from being applied twice.
    source.execute("UPDATE sysadm.testme SET owner = 'SYS' WHERE object_id <= 10");
  }

  void insert(int rows) {
    source.execute(
        fmt::format("INSERT INTO sysadm.testme SELECT 'SYSADM', generate_series(1, {})", rows));
  }

  void check_outcome(const std::string& csn) {
    CHECK(pipeline.difference({"sysadm.testme"}) == kEqual);
    CHECK(target.value("SELECT count(*) FROM sysadm.testme") == "296070");
    CHECK_THAT(
        home.report("rep"),
        Contains("Instantiation CSN filtering is enabled on table sysadm.testme at CSN " + csn));
    CHECK_THAT(home.command("stats rep latest"),
               Matches(R"([\s\S]*Total inserts +29622\.00\s+Total updates +0\.00[\s\S]*)"));
  }
};

std::string word_after(const std::string& text, const std::string& label) {
  const std::size_t start = text.find(label) + label.size();
  return text.substr(start, text.find_first_of(". \n", start) - start);
}

TEST_CASE_METHOD(GrowingTable, "266,448 rows are loaded while 29,622 more are inserted") {
  const auto holder = target.connect();
  holder->execute("BEGIN; LOCK sysadm.testme IN SHARE MODE");
  Subprocess load{home.ggsci_launch("LOAD REPLICAT rep")};
  await_row(target, "SELECT FROM pg_locks WHERE NOT granted");
  insert(29'622);
  holder->execute("COMMIT");
  const std::string output = load.finish().output;
  REQUIRE_THAT(output, Contains("Loaded sysadm.testme: 266,448 rows"));
  check_outcome(word_after(output, "instantiation CSN "));
}

TEST_CASE_METHOD(GrowingTable, "the same, with pg_dump and the snapshot that we give it") {
  Subprocess snapshot{{{program("trailspan"), "snapshot", source.url()}}};
  wait_until("the snapshot is held",
             [&] { return snapshot.output().find("Ctrl-C") != std::string::npos; });
  insert(29'622);
  output_of(
      {"bash", "-c",
       R"(set -o pipefail; "$1" --snapshot="$2" -a -n sysadm "$3" | "$4" -qX -v ON_ERROR_STOP=1 "$5")",
       "-", postgres_program("pg_dump"), word_after(snapshot.output(), "Snapshot "), source.url(),
       postgres_program("psql"), target.url()});
  snapshot.signal(SIGINT);
  const std::string csn = source.value(
      fmt::format("SELECT '{}'::pg_lsn", word_after(snapshot.finish().output, "CSN ")));

  CHECK_THAT(home.failing_command("SET INSTANTIATION CSN soon FOR sysadm.testme"),
             Contains("is not a CSN"));
  home.command(fmt::format(
      "DBLOGIN SOURCEDB {}\nSET INSTANTIATION CSN {} FOR SYSADM.TESTME FROM db\nstart rep",
      target.url(), csn));
  check_outcome(csn);
}

TEST_CASE_METHOD(GrowingTable, "the same, with an initial-load extract") {
  home.write_parameters(
      "eload", fmt::format("EXTRACT eload\nSOURCEDB {}\nEXTFILE ./dirdat/init\nTABLE sysadm.*;",
                           source.url()));
  home.write_parameters(
      "rload",
      fmt::format("REPLICAT rload\nTARGETDB {}\nMAP sysadm.*, TARGET sysadm.*;", target.url()));
  home.command(
      "ADD EXTRACT eload, SOURCEISTABLE\nADD REPLICAT rload, EXTFILE ./dirdat/init\nSTART eload");
  insert(29'622);
  home.command("START rload");
  wait_until("the load has ended",
             [&] { return home.report("rload").find("stopped normally") != std::string::npos; });
  home.command("START rep");
  check_outcome(word_after(home.report("eload"), "as of CSN "));
}

}  // namespace
}  // namespace trailspan::test
