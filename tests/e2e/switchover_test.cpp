// SWITCHOVER on PostgreSQL: under writes, against open transactions, and cut short.
#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <random>
#include <thread>

#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

const std::vector<std::string> kTables{"pgbench_accounts", "pgbench_branches", "pgbench_tellers",
                                       "pgbench_history"};

struct Migration : Scenario {
  void replicate() {
    REQUIRE(home.trailspan({"replicate", source.url(), target.url()}).status == 0);
  }
};

// Whether the application is refused. It changes nothing.
bool is_fenced(Database& database, const std::string& statement) {
  try {
    database.execute(fmt::format("BEGIN; {}; ROLLBACK", statement));
    return false;
  } catch (const std::exception& failure) {
    database.execute("ROLLBACK");
    CHECK_THAT(failure.what(), Contains("not the live side"));
    return true;
  }
}

int history(Database& database) {
  return std::stoi(database.value("SELECT count(*) FROM pgbench_history"));
}

// Writes until it is refused.
class Application {
 public:
  explicit Application(Database& database)
      : before_{history(database)},
        pgbench_{{{postgres_program("pgbench"), "-n", "-c4", "-R400", "-T600", database.url()}}} {
    wait_until("it writes", [&] { return history(database) > before_ + 20; });
  }

  // The history's rows, by what it was told had committed.
  int await_refusal() {
    const std::string output = pgbench_.finish().output;
    constexpr std::string_view kCount = "actually processed: ";
    REQUIRE_THAT(output, Contains("not the live side") && Contains(std::string{kCount}));
    return before_ + std::stoi(output.substr(output.find(kCount) + kCount.size()));
  }

 private:
  int before_;
  Subprocess pgbench_;
};

// Beside the tables that every target keeps.
Rows leftovers(Database& database) {
  return database.query(R"(
    SELECT nspname FROM pg_namespace WHERE nspname ~ '^trailspan_'
    UNION SELECT slot_name FROM pg_replication_slots WHERE database = current_database()
    UNION SELECT pubname FROM pg_publication UNION SELECT evtname FROM pg_event_trigger
    UNION SELECT tgname FROM pg_trigger UNION SELECT group_name FROM trailspan.checkpoints)");
}

void move_there_and_back(Scenario& scenario) {
  Database& source = scenario.source;
  Database& target = scenario.target;
  const Home& home = scenario.home;
  output_of({postgres_program("pgbench"), "-i", source.url()});
  REQUIRE(home.trailspan({"replicate", source.url(), target.url()}).status == 0);
  Database* live = &source;
  Database* standby = &target;
  for (const char* replicat : {"rep", "rep_b", "rep"}) {
    Application application{*live};
    CHECK_THAT(home.command(fmt::format("SWITCHOVER REPLICAT {}", replicat)),
               Contains("Writes were paused for"));
    std::swap(live, standby);
    CHECK(history(*live) == application.await_refusal());
    CHECK(difference(source, target, kTables) == kEqual);
    CHECK(standby->query("SELECT FROM pg_replication_slots WHERE database = current_database()")
              .empty());
    CHECK(live->query("SELECT FROM pg_trigger WHERE NOT tgisinternal").empty());
  }
  CHECK_THAT(home.event_log(), !Contains("ERROR"));

  CHECK_THAT(home.trailspan({"remove"}).output, Contains("no longer fenced"));
  CHECK(leftovers(source) == Rows{});
  CHECK(leftovers(target) == Rows{});
}

// `other` is the replicat's home, which may be the scenario's own.
void switch_over_while_managers_die(Scenario& scenario, const Home& other) {
  const Home& home = scenario.home;
  const std::string write = "DELETE FROM pgbench_history WHERE false";
  std::mt19937 random{Catch::rngSeed()};
  Database* live = &scenario.source;
  Database* standby = &scenario.target;
  Duration whole{};
  for (int round = 0; round < 10; ++round) {
    const Home& runner = round % 2 == 0 ? other : home;
    const std::string command = round % 2 == 0 ? "SWITCHOVER rep" : "SWITCHOVER rep_b";
    Application application{*live};
    const Instant began = now();
    Subprocess first{runner.ggsci_launch(command)};
    // The first round shows how long the others have.
    const Home& victim = random() % 2 == 0 ? home : other;
    if (round > 0) {
      std::this_thread::sleep_for(whole * (round * 100 - static_cast<int>(random() % 100)) / 900);
      victim.kill("MGR");
    }
    std::ignore = first.finish();
    if (round == 0) whole = std::chrono::ceil<Duration>(now() - began);
    CHECK((is_fenced(*standby, write) || round == 0 || is_fenced(*live, write)));

    std::ignore = victim.ggsci("START MANAGER");
    runner.command(command);
    std::swap(live, standby);
    CHECK(history(*live) == application.await_refusal());
    CHECK(is_fenced(*standby, write));
    CHECK(!is_fenced(*live, write));
  }
  CHECK(difference(*live, *standby, kTables) == kEqual);
}

TEST_CASE_METHOD(Scenario, "an application moves there and back, and loses no transaction") {
  move_there_and_back(*this);
}

TEST_CASE("so it does between two versions of PostgreSQL") {
  const char* const programs = secure_getenv("TRAILSPAN_TEST_OTHER_POSTGRES");
  if (programs == nullptr) {
    WARN("Skipped, since TRAILSPAN_TEST_OTHER_POSTGRES is not set.");
    return;
  }
  PostgresServer other{{}, programs};
  Scenario scenario{{}, shared_source_server(), other};
  move_there_and_back(scenario);
}

TEST_CASE_METHOD(Migration,
                 "a switchover whose manager is killed at any moment is finished by the next") {
  output_of({postgres_program("pgbench"), "-i", source.url()});
  replicate();
  switch_over_while_managers_die(*this, home);
}

TEST_CASE_METHOD(Migration, "every kind of write is fenced, and every sequence goes on") {
  source.execute(R"(
    CREATE SEQUENCE tickets; CREATE TABLE "it's" (id serial PRIMARY KEY, n int);
    CREATE TABLE parts (n int) PARTITION BY LIST (n); CREATE TABLE part PARTITION OF parts DEFAULT)");
  replicate();
  source.execute(R"(
    SELECT setval('tickets', 70); INSERT INTO "it's" (n) VALUES (1), (2); DELETE FROM "it's" WHERE n = 2)");
  home.command("SWITCHOVER rep");
  for (const char* statement : {R"(INSERT INTO "it's" VALUES (9, 9))", R"(UPDATE "it's" SET n = 0)",
                                R"(DELETE FROM "it's")", "TRUNCATE part",
                                "INSERT INTO parts VALUES (1)", "INSERT INTO part VALUES (1)"})
    CHECK(is_fenced(source, statement));
  CHECK(target.value(R"(INSERT INTO "it's" (n) VALUES (3) RETURNING id)") == "3");
  CHECK(target.value("SELECT nextval('tickets')") == "71");

  home.command("STOP ER *\nSTOP MANAGER !\nSTART MANAGER\nSTART ER *\nWAIT rep_b");
  CHECK(difference(source, target, {R"("it's")"}) == kEqual);
  CHECK(home.state("ext") == "STOPPED");
  CHECK(home.state("rep") == "STOPPED");
  CHECK_THAT(home.command("INFO rep"), Contains("Retired by SWITCHOVER"));
  for (const char* command : {"START ext", "LOAD rep", "UNDO ext, CSN 0/1"})
    CHECK_THAT(home.failing_command(command), Contains("is retired"));
}

TEST_CASE_METHOD(Migration, "a transaction that is under way may finish, or else we back out") {
  source.execute("CREATE TABLE t (n int); CREATE TABLE other (n int)");
  replicate();
  // The triggers are built before the first drain, which a frozen replicat holds up.
  const pid_t replicat = home.process_id("REP");
  REQUIRE(::kill(replicat, SIGSTOP) == 0);
  const bool ends_in_time = GENERATE(true, false);
  Subprocess command{
      home.ggsci_launch(fmt::format("SWITCHOVER rep, TIMEOUT {}", ends_in_time ? 60 : 1))};
  wait_until("the fence is built", [&] {
    return source.query("SELECT FROM pg_trigger WHERE NOT tgisinternal").size() == 2;
  });
  source.execute("BEGIN; INSERT INTO t VALUES (1)");
  REQUIRE(::kill(replicat, SIGCONT) == 0);
  const auto await_others = [&](bool are_refused) {
    wait_until("other sessions see the fence", [&] {
      return run({{postgres_program("psql"), "-Xc", "DELETE FROM other", source.url()}}).status ==
             (are_refused ? 1 : 0);
    });
  };
  await_others(true);
  if (!ends_in_time) await_others(false);
  source.execute("COMMIT");

  CHECK_THAT(command.finish().output,
             Contains(ends_in_time ? "Writes were paused" : "have written are still open"));
  if (!ends_in_time) home.command("WAIT rep");
  CHECK(target.rows("t") == Rows{"1"});
  CHECK(is_fenced(source, "DELETE FROM t") == ends_in_time);
}

TEST_CASE_METHOD(Scenario, "what could not be replicated back is refused, and nothing is fenced") {
  const auto [maps, on_target, cause] = GENERATE(table<const char*, const char*, const char*>(
      {{"MAP public.t, TARGET public.t, WHERE (id > 0);", "", "changes it on the way"},
       {"MAP public.t, TARGET public.t; MAP public.t, TARGET public.u;", "",
        "it goes to several tables"},
       {"MAP public.*, TARGET public.t;", "", "another table goes to public.t too"},
       {"MAP public.t, TARGET public.u;", "", "sequences may be behind"},
       {"", "ALTER TABLE t ADD extra int", "has no column extra"},
       {"REPERROR (DEFAULT, DISCARD)\nMAP public.*, TARGET public.*;",
        "ALTER TABLE t ADD CHECK (id > 5)", "changes that were discarded"}}));
  pipeline.on_both("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (id int PRIMARY KEY)");
  target.execute(on_target);
  pipeline.options().maps = maps;
  pipeline.start();
  source.execute("INSERT INTO t VALUES (1)");
  pipeline.wait_until_caught_up();
  CHECK_THAT(home.failing_command("SWITCHOVER rep"),
             Contains(cause) && Contains("still the live side"));
  CHECK(!is_fenced(source, "DELETE FROM t"));
  CHECK(
      target.query("SELECT FROM pg_replication_slots WHERE database = current_database()").empty());
  CHECK(home.state("rep") == "RUNNING");
}

TEST_CASE_METHOD(Migration, "a table that is new in a whole schema is replicated back") {
  source.execute("CREATE TABLE t (n int)");
  replicate();
  home.command("SWITCHOVER rep");
  target.execute("CREATE TABLE late (n int); INSERT INTO late VALUES (1)");
  home.command("WAIT rep_b");
  CHECK(is_fenced(source, "DELETE FROM late"));
  home.command("SWITCHOVER rep_b");
  CHECK(source.rows("late") == Rows{"1"});
  CHECK(is_fenced(target, "DELETE FROM late"));
}

TEST_CASE_METHOD(Migration,
                 "beside the target's own tables, a new one must be named before failing back") {
  target.execute("CREATE TABLE own (n int)");
  source.execute("CREATE TABLE t (n int)");
  replicate();
  home.command("SWITCHOVER rep");
  pipeline.on_both("CREATE TABLE late (n int)");
  CHECK_THAT(home.failing_command("SWITCHOVER rep_b"),
             Contains("public.late is replicated only one way"));
  CHECK(is_fenced(source, "DELETE FROM t"));
  CHECK(!is_fenced(target, "DELETE FROM t"));
  CHECK(target.query("SELECT FROM pg_publication_tables WHERE tablename = 'own'").empty());
}

TEST_CASE_METHOD(Scenario, "a pump that has yet to deliver is waited for") {
  pipeline.on_both("CREATE TABLE t (n int)");
  pipeline.add();
  home.command("START ext\nSTART rep");
  Subprocess command{home.ggsci_launch("SWITCHOVER rep")};
  wait_until("it has begun", [&] { return occurrences(home.event_log(), "SWITCHOVER") > 0; });
  home.command("START pmp");
  CHECK_THAT(command.finish().output, Contains("is the live side: the application"));
}

// Each home reaches only its own database.
struct TwoHomes : Scenario {
  TwoHomes()
      : Scenario{{.two_homes = true,
                  .tables = "DDL\nTABLE public.*;",
                  .maps = "DDL\nMAP public.*, TARGET public.*;"}} {
    for (const Database* each : {&source, &target})
      output_of({postgres_program("pgbench"), "-i", each->url()});
    pipeline.start();
  }

  void grant() {
    home.pair_with(other, other.port(), ", SWITCHOVER");
    other.pair_with(home, home.port(), ", SWITCHOVER");
    // Pairing anew has cut the pump's link, which it may take for a refusal.
    home.command("STOP pmp\nSTART pmp");
  }

  Home& other = pipeline.target_home();
};

TEST_CASE_METHOD(TwoHomes, "between two homes, each must have granted it") {
  const auto refusal = [&] { return other.failing_command("SWITCHOVER rep"); };
  CHECK_THAT(refusal(), Contains("ADD PEER name, SWITCHOVER in each"));
  grant();
  other.pair_with(home, home.port());
  CHECK_THAT(refusal(), Contains("has not granted SWITCHOVER"));
  other.pair_with(home, home.port(), ", SWITCHOVER, RMTTRAIL ./dirdat/other");
  CHECK_THAT(refusal(),
             Contains("may write only ./dirdat/other") && Contains("is still the live side"));
  CHECK(!is_fenced(source, "DELETE FROM pgbench_history"));
  CHECK_THAT(home.command("INFO ALL"), !Contains("_B"));
}

TEST_CASE_METHOD(TwoHomes, "an application moves between two homes, and loses no transaction") {
  grant();
  source.execute("CREATE SEQUENCE tickets");
  Database* live = &source;
  Database* standby = &target;
  for (int round = 1; round <= 3; ++round) {
    CHECK(live->value("SELECT nextval('tickets')") == std::to_string(round));
    live->execute(fmt::format("ALTER TABLE pgbench_tellers ADD c{0} int DEFAULT {0}", round));
    Application application{*live};
    CHECK_THAT(
        round % 2 == 1 ? other.command("SWITCHOVER rep") : home.command("SWITCHOVER rep_b"),
        Contains("Writes were paused for") && Contains("fails back, in the home at 127.0.0.1"));
    std::swap(live, standby);
    CHECK(history(*live) == application.await_refusal());
    CHECK(difference(source, target, kTables) == kEqual);
    CHECK(standby->query("SELECT FROM pg_replication_slots WHERE database = current_database()")
              .empty());
  }
  CHECK_THAT(home.event_log() + other.event_log(), !Contains("ABENDING"));
}

TEST_CASE_METHOD(TwoHomes, "the source opens again by itself if the other home is lost halfway") {
  grant();
  other.command("SWITCHOVER rep");
  home.command("SWITCHOVER rep_b");
  // It is the replicat's last step that this holds up, by which time the source is fenced.
  source.execute("CREATE SEQUENCE tickets; SELECT nextval('tickets')");
  pipeline.wait_until_caught_up();
  const auto blocker = target.connect();
  blocker->execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('trailspan sequences'))");
  Subprocess command{other.ggsci_launch("SWITCHOVER rep")};
  const std::string write = "DELETE FROM pgbench_history WHERE false";
  wait_until("the source is fenced", [&] { return is_fenced(source, write); });
  other.kill("MGR");
  wait_until("the source is open", [&] { return !is_fenced(source, write); });
  CHECK(is_fenced(target, write));
}

TEST_CASE_METHOD(TwoHomes, "whichever manager is killed, the next switchover finishes the job") {
  grant();
  switch_over_while_managers_die(*this, other);
}

}  // namespace
}  // namespace trailspan::test
