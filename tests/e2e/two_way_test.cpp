// `trailspan replicate --two-way`. TRAILSPAN_TEST_RUNS sets the number of random runs.
#include <future>
#include <random>

#include "common/base/text.h"
#include "tests/support/proxy.h"
#include "tests/support/sample_trail.h"
#include "tests/support/scenario.h"
#include "tests/support/schemas.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

constexpr const char* kTable =
    "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, "
    "'a')";

struct TwoWay : Scenario {
  std::string start(const std::string& tables = kTable) {
    source.execute(tables);
    const Outcome outcome = replicate();
    REQUIRE_THAT(outcome.output, Contains("Both sites are live"));
    return outcome.output;
  }

  Outcome replicate() {
    return home.trailspan({"replicate", "--two-way", source.url_for("admin", links[0].port()),
                           target.url_for("admin", links[1].port())});
  }

  void settle() { home.command("WAIT REPLICAT rep\nWAIT REPLICAT rep_b"); }

  // Neither site hears of the other's writes until both are done. Returns what both then hold.
  Rows race(const std::string& first, const std::string& second, const std::string& table = "t") {
    home.command("STOP REPLICAT *");
    source.execute(first);
    target.execute(second);
    home.command("START REPLICAT *");
    settle();
    CHECK(difference(source, target, {table}) == kEqual);
    return source.rows(table);
  }

  // `clock` is in terms of the true time, `micros`.
  static void set_clock(Database& site, const std::string& clock) {
    site.execute(fmt::format(
        "CREATE OR REPLACE FUNCTION trailspan.microseconds() RETURNS bigint LANGUAGE sql AS "
        "'SELECT "
        "{} FROM CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS bigint) AS micros'",
        clock));
  }

  [[nodiscard]] std::string conflicts() const {
    return read_text(home.path() / "dirrpt/REP.dsc") + read_text(home.path() / "dirrpt/REP_B.dsc");
  }

  std::array<Proxy, 2> links{Proxy{source_server.port()}, Proxy{target_server.port()}};
};

TEST_CASE_METHOD(TwoWay, "the last writer wins, and the row that has lost is logged") {
  CHECK_THAT(start(), Contains("Installing triggers"));
  CHECK(race("UPDATE t SET v = 'lost' WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE t SET v = "
             "'gone' WHERE id = 3; INSERT INTO t VALUES (4, 'first')",
             "UPDATE t SET v = 'won' WHERE id < 3; DELETE FROM t WHERE id = 3; INSERT INTO t "
             "VALUES (4, 'second')") == Rows{"1|won", "2|won", "4|second"});
  CHECK_THAT(conflicts(), Contains("v = 'lost'") && Contains("v = 'gone'") &&
                              Contains("v = 'first'") && Contains("it is the earlier"));
  CHECK_THAT(home.command("STATS rep, TOTAL, REPORTCDR"),
             Matches(R"([^]*Total CDR conflicts +4\.00[^]*)"));
}

TEST_CASE_METHOD(TwoWay, "a deleted row does not come back, and a new one under its key stays") {
  start();
  CHECK(race("UPDATE t SET v = 'b'", "DELETE FROM t; INSERT INTO t VALUES (2, 'again')") ==
        Rows{"2|again"});
  CHECK(
      race("DELETE FROM t; INSERT INTO t VALUES (2, 'anew'), (5, 'x'); DELETE FROM t WHERE id = 5",
           "UPDATE t SET v = 'later'") == Rows{"2|later"});
  CHECK(target.query(fmt::format("SELECT k1 FROM trailspan.versions_{} WHERE deleted ORDER BY 1",
                                 target.value("SELECT 't'::regclass::oid"))) ==
        Rows{"1", "3", "5"});
}

TEST_CASE_METHOD(TwoWay, "a row keeps its own version through a merged commit and a freeze") {
  start();
  home.command("STOP REPLICAT *");
  source.execute("UPDATE t SET v = '10:00' WHERE id = 1");
  target.execute("UPDATE t SET v = '10:01'");
  source.execute("UPDATE t SET v = '10:02' WHERE id = 2");
  home.command("START REPLICAT rep\nWAIT REPLICAT rep");
  pipeline.on_both("VACUUM FREEZE");
  home.command("START REPLICAT rep_b");
  settle();
  for (Database* site : {&source, &target})
    CHECK(site->rows("t") == Rows{"1|10:01", "2|10:02", "3|10:01"});
}

TEST_CASE_METHOD(TwoWay, "a slow clock does not undo a later write, and a tie has one winner") {
  start();
  set_clock(target, "micros - 30000000");
  source.execute("UPDATE t SET v = 'first'");
  settle();
  target.execute("UPDATE t SET v = 'second' WHERE id = 1; UPDATE t SET v = 'third' WHERE id = 1");
  settle();
  CHECK(source.value("SELECT v FROM t WHERE id = 1") == "third");

  // The rows that a load brings have no versions here.
  home.command("STOP REPLICAT rep");
  source.execute("UPDATE t SET v = 'loaded'");
  home.command("LOAD REPLICAT rep, TABLE public.t");
  CHECK(race("SELECT", "UPDATE t SET v = 'after'") == Rows{"1|after", "2|after", "3|after"});

  for (Database* site : {&source, &target}) set_clock(*site, "4000000000000000");
  const Rows tied = race("UPDATE t SET v = 'one'", "UPDATE t SET v = 'two'");
  CHECK((tied == Rows{"1|one", "2|one", "3|one"} || tied == Rows{"1|two", "2|two", "3|two"}));
}

TEST_CASE_METHOD(TwoWay, "changes of keys, in partitions and beside large values, converge") {
  start(R"(
    CREATE DOMAIN code AS text CHECK (VALUE <> '');
    CREATE TABLE t ("the id" int, c code, big text, PRIMARY KEY (c, "the id")) PARTITION BY RANGE ("the id");
    CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE high PARTITION OF t DEFAULT;
    INSERT INTO t SELECT id, 'c', string_agg(md5(i::text), '')
    FROM generate_series(1, 2) id, generate_series(1, 2000) i GROUP BY id)");
  const Rows rows = race(R"(UPDATE t SET "the id" = "the id" * 9)",
                         R"(UPDATE t SET "the id" = 5 WHERE "the id" = 1)");
  CHECK(target.query(R"(SELECT "the id", length(big) FROM t ORDER BY 1)") ==
        Rows{"5|64000", "9|64000", "18|64000"});
  CHECK(race("TRUNCATE low", "SELECT").size() == 1);
}

TEST_CASE_METHOD(TwoWay, "a truncate takes only the rows that its site had") {
  start();
  CHECK(
      race("TRUNCATE t", "INSERT INTO t VALUES (9, 'new'); UPDATE t SET v = 'kept' WHERE id = 1") ==
      Rows{"1|kept", "9|new"});
  CHECK(race("INSERT INTO t VALUES (8, 'new')", "TRUNCATE t") == Rows{"8|new"});
}

TEST_CASE_METHOD(TwoWay, "the first site's DDL is followed, and no write of an application fails") {
  start();
  CHECK(race("ALTER TABLE t ADD n int DEFAULT 7; UPDATE t SET n = 8",
             "UPDATE t SET v = 'b' WHERE id = 1") == Rows{"1|b|7", "2|a|8", "3|a|8"});
  source.execute(R"(
    ALTER TABLE t RENAME id TO "k 1"; ALTER TABLE t ALTER "k 1" TYPE bigint; ALTER TABLE t RENAME TO u;
    ALTER TABLE u DISABLE TRIGGER ALL; DROP TRIGGER trailspan_version_truncate ON u;
    CREATE TABLE fresh (id serial PRIMARY KEY, at text); CREATE TABLE brief (id int PRIMARY KEY);
    INSERT INTO brief VALUES (1); ALTER TABLE brief DROP id; INSERT INTO brief DEFAULT VALUES; DROP TABLE brief)");
  settle();
  CHECK(source.rows("trailspan.versions_" + source.value("SELECT 'u'::regclass::oid")).size() == 3);
  CHECK(race("UPDATE u SET v = 'x'", R"(UPDATE u SET v = 'y' WHERE "k 1" = 2)", "u") ==
        Rows{"1|x|7", "2|y|8", "3|x|8"});
  const std::string insert = "INSERT INTO fresh (at) VALUES ('{0}'), ('{0}')";
  CHECK(race(fmt::format(fmt::runtime(insert), 'a'), fmt::format(fmt::runtime(insert), 'b'),
             "fresh") == Rows{"1|a", "2|b", "3|a", "4|b"});
  CHECK(target.value("SELECT count(*) FROM pg_tables WHERE tablename ~ '^versions_'") == "2");

  target.execute("ALTER TABLE u ADD own int; UPDATE u SET own = 1");
  CHECK_THAT(home.await_abend("rep_b"), Contains("own"));
}

TEST_CASE_METHOD(TwoWay, "set-up names what it cannot guarantee, and no such clash goes unseen") {
  const std::string said = start(R"(
    CREATE TABLE parents (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, mail text);
    CREATE UNIQUE INDEX one_mail ON parents (lower(mail));
    CREATE TABLE children (id serial PRIMARY KEY, parent int REFERENCES parents);
    CREATE TABLE notes (line text);
    INSERT INTO parents (mail) VALUES ('a'), ('b'))");
  CHECK_THAT(said, Matches(R"([^]*no primary key.*: public.notes\n.*unique key.*: public.parents\n)"
                           R"(.*foreign key.*: public.children\n[^]*)"));
  CHECK(race("INSERT INTO notes VALUES ('a')", "INSERT INTO notes VALUES ('a')", "notes").size() ==
        2);
  CHECK(race("INSERT INTO parents (mail) VALUES ('c')", "INSERT INTO parents (mail) VALUES ('d')",
             "parents")
            .size() == 4);

  race("SELECT",
       "INSERT INTO children (parent) VALUES (2); DELETE FROM children; DELETE FROM parents WHERE "
       "id = 2",
       "children");
  CHECK_THAT(home.event_log(), !Contains("no parent"));
  race("DELETE FROM parents WHERE id = 1", "INSERT INTO children (parent) VALUES (1)", "children");
  CHECK_THAT(home.event_log(),
             Contains("1 row of public.children came with no parent in public.parents"));
  CHECK_THAT(conflicts(), Contains("ORPHAN"));

  home.command("STOP REPLICAT *");
  source.execute("INSERT INTO parents (mail) VALUES ('x@e')");
  target.execute("INSERT INTO parents (mail) VALUES ('X@e')");
  std::ignore = home.ggsci("START REPLICAT *");
  for (const char* group : {"rep", "rep_b"})
    CHECK_THAT(home.await_abend(group), Contains("one_mail"));
}

TEST_CASE_METHOD(TwoWay, "an application with few rights works, and never loses a deadlock") {
  start();
  target.execute(
      fmt::format("CREATE ROLE {0}; GRANT ALL ON t TO {0}; CREATE ROLE {0}_owner; ALTER TABLE t "
                  "OWNER TO {0}_owner",
                  "app_" + target.name()));
  const auto application = target.connect();
  application->execute(
      fmt::format("SET ROLE app_{}; BEGIN; UPDATE t SET v = 'here' WHERE id = 3", target.name()));
  source.execute("UPDATE t SET v = 'there'");
  wait_until("replicat waits",
             [&] { return home.command("INFO rep").find("Waiting") != std::string::npos; });
  application->execute("UPDATE t SET v = 'here' WHERE id = 1; COMMIT");
  settle();
  for (Database* site : {&source, &target})
    CHECK(site->rows("t") == Rows{"1|here", "2|there", "3|there"});
}

TEST_CASE_METHOD(TwoWay,
                 "old versions are forgotten, a second run loses nothing, and removal is clean") {
  source.execute(kTable);
  const std::string before = full_schema(source);
  start("SELECT");
  const std::string versions =
      "SELECT k1 FROM trailspan.versions_" + source.value("SELECT 't'::regclass::oid");
  set_clock(source, "micros - 8 * 86400e6::bigint");
  source.execute("DELETE FROM t WHERE id = 1");
  set_clock(source, "micros");
  source.execute("DELETE FROM t WHERE id = 2; CREATE TABLE later (id int PRIMARY KEY)");
  settle();
  home.command("STOP ER *");
  target.execute("INSERT INTO later VALUES (1)");
  CHECK(replicate().status == 0);
  CHECK(source.rows("later") == Rows{"1"});
  CHECK(target.rows("later") == Rows{"1"});
  CHECK(source.query(versions) == Rows{"2"});

  source.execute("DROP TABLE later");
  settle();
  CHECK(home.trailspan({"remove"}).status == 0);
  for (Database* site : {&source, &target}) {
    CHECK(full_schema(*site) == before);
    CHECK(site->query("SELECT FROM pg_tables WHERE tablename ~ '^versions_'").empty());
  }
}

TEST_CASE_METHOD(TwoWay,
                 "what cannot be two-way is refused, and so is a loop of one-way pipelines") {
  SqliteDatabase file{"CREATE TABLE t (id INTEGER PRIMARY KEY)"};
  CHECK_THAT(home.trailspan({"replicate", "--two-way", file.url(), target.url()}).output,
             Contains("cannot be a two-way site") && Contains("RESOLVECONFLICT"));
  source.execute("CREATE TABLE t (id int PRIMARY KEY)");
  target.execute("CREATE TABLE extra (id int)");
  CHECK_THAT(replicate().output, Contains("only the second site has public.extra"));

  REQUIRE(home.trailspan({"replicate", source.url(), target.url()}).status == 0);
  CHECK_THAT(home.trailspan({"replicate", "--two-way", source.url(), target.url()}).output,
             Contains("is for one way only"));
  const Home other;
  CHECK_THAT(other.trailspan({"replicate", target.url(), source.url()}).output,
             Contains("could form a loop"));
}

TEST_CASE("a source whose clock is ahead is warned of") {
  SampleTrail trail;
  trail.write(Begin{.csn = "1", .commit_time = wall_clock() + 1h});
  trail.insert(1, "early");
  trail.commit();
  trail.sync();
  const SqliteDatabase target{"CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT)"};
  const Home home;
  home.write_parameters(
      "rep",
      fmt::format("REPLICAT rep\nTARGETDB {}\nTWOWAY\nMAP shop.*, TARGET main.*;", target.url()));
  home.command(
      fmt::format("START MANAGER\nADD REPLICAT rep, EXTTRAIL {}\nSTART rep", trail.name().text()));
  wait_until("it has warned",
             [&] { return home.report("rep").find("clock is 00:59:") != std::string::npos; });
  CHECK_THAT(home.report("rep"), Contains("Synchronise the clocks"));
}

// On the four keys from `first`.
std::string random_write(std::mt19937& random, unsigned first) {
  const std::array keys{first + random() % 4, first + random() % 4};
  const std::string upsert =
      fmt::format("INSERT INTO t VALUES ({}, '{}') ON CONFLICT (id) DO UPDATE SET v = excluded.v",
                  keys[0], random());
  const std::string update = fmt::format("UPDATE t SET v = '{}' WHERE id = {}", random(), keys[1]);
  const std::string remove = fmt::format("DELETE FROM t WHERE id = {}", keys[0]);
  const std::array writes{
      upsert,
      upsert,
      update,
      remove,
      remove + ";" + upsert,
      update + ";" + upsert + ";" + remove,
      fmt::format("UPDATE t SET v = v || '+' WHERE id BETWEEN {} AND {}", first, first + 3),
      fmt::format("DO $$ BEGIN UPDATE t SET id = {} WHERE id = {}; EXCEPTION WHEN unique_violation "
                  "THEN END $$",
                  keys[0], keys[1])};
  return writes.at(random() % writes.size());
}

TEST_CASE_METHOD(TwoWay, "two sites that write the same keys through faults end identical") {
  start();
  const std::array<Database*, 2> sites{&source, &target};
  const std::array<std::string, 5> clocks{"micros", "micros - 30000000", "micros + 30000000",
                                          "micros / 1000000 * 1000000",
                                          source.value("SELECT trailspan.microseconds()")};
  for (unsigned run = 0; run < random_runs(5); ++run) {
    const unsigned seed = Catch::rngSeed() + run;
    CAPTURE(seed);
    std::mt19937 random{seed};
    std::vector<std::future<void>> writers;
    writers.reserve(sites.size());
    for (Database* site : sites) set_clock(*site, clocks.at(random() % clocks.size()));
    std::atomic<bool> is_over = false;
    for (Database* site : sites) {
      // Each run has keys of its own, or the next would cover up what it has left unequal.
      writers.push_back(
          std::async(std::launch::async, [&, site, own = std::mt19937{random()}]() mutable {
            for (int count = 0; count < 100 || (!is_over && count < 1000); ++count)
              site->execute(random_write(own, 10 * (run + 1)));
          }));
    }
    for (int faults = 0; faults < 3; ++faults) {
      const auto fault = random() % 6;
      fault < 4 ? home.kill(std::array{"ext", "ext_b", "rep", "rep_b"}.at(fault))
                : links.at(fault - 4).cut();
      std::ignore = home.ggsci("START ER *");
    }
    is_over = true;
    for (auto& each : writers) each.get();
    std::ignore = home.ggsci("START ER *");
    settle();
    REQUIRE(difference(source, target, {"t"}) == kEqual);
  }
  CHECK_THAT(conflicts(), Contains("it is the earlier") && Contains("it is the later"));

  const auto changes = [&] {
    return output_of({program("logdump"), "--home", home.path(), "-c", "open dirdat/aa n all", "-c",
                      "open dirdat/aa_b n all"});
  };
  const std::size_t before = occurrences(changes(), "public.t");
  settle();
  CHECK(occurrences(changes(), "public.t") == before);
}

}  // namespace
}  // namespace trailspan::test
