#include <random>

#include "tests/support/scenario.h"

namespace trailspan::test {
namespace {

std::vector<std::string> pgbench_tables() {
  return {"pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"};
}

void initialize(Database& database) {
  output_of({postgres_program("pgbench"), "-i", database.url()});
}

// Every pgbench transaction adds the same amount to all four sums.
constexpr const char* kDistinctSums = R"(
  SELECT count(DISTINCT total) FROM (
    SELECT sum(abalance) FROM pgbench_accounts UNION ALL SELECT sum(bbalance) FROM pgbench_branches
    UNION ALL SELECT sum(tbalance) FROM pgbench_tellers
    UNION ALL SELECT coalesce(sum(delta), 0) FROM pgbench_history) AS sums (total))";

TEST_CASE("the manual's script replicates pgbench") {
  const bool two_homes = GENERATE(false, true);
  PostgresPair databases;
  initialize(databases.source);
  initialize(databases.target);
  const Home here{"AUTOSTART ER *\nAUTORESTART ER *, RETRIES 5, WAITSECONDS 1"};
  const Home other;
  const Home& there = two_homes ? other : here;
  here.write_parameters(
      "ext", fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL ./dirdat/aa\nTABLE public.*;",
                         databases.source.url()));
  here.write_parameters("pmp", fmt::format("EXTRACT pmp\nRMTHOST 127.0.0.1, MGRPORT {}\n"
                                           "RMTTRAIL ./dirdat/bb\nTABLE public.*;",
                                           there.port()));
  there.write_parameters("rep",
                         fmt::format("REPLICAT rep\nTARGETDB {}\nMAP public.*, TARGET public.*;",
                                     databases.target.url()));
  if (two_homes) {
    there.command("START MANAGER");
    here.pair_with(there, there.port());
  }
  const Outcome set_up = here.ggsci(fmt::format(R"(
    CREATE SUBDIRS
    START MANAGER
    DBLOGIN SOURCEDB {}
    ADD SCHEMATRANDATA public
    REGISTER EXTRACT ext
    ADD EXTRACT ext, TRANLOG, BEGIN NOW
    ADD EXTTRAIL ./dirdat/aa, EXTRACT ext
    ADD EXTRACT pmp, EXTTRAILSOURCE ./dirdat/aa
    ADD RMTTRAIL ./dirdat/bb, EXTRACT pmp
    START ER *)",
                                                databases.source.url()));
  INFO(set_up.output);
  REQUIRE(set_up.status == 0);
  there.command("ADD REPLICAT rep, EXTTRAIL ./dirdat/bb\nSTART ER *");

  // It begins by truncating pgbench_history.
  output_of({postgres_program("pgbench"), "-c4", "-t500", databases.source.url()});
  there.command("WAIT REPLICAT rep, TIMEOUT 60");
  CHECK(difference(databases.source, databases.target, pgbench_tables()) == kEqual);
  CHECK(databases.target.value("SELECT count(*) FROM pgbench_history") == "2000");

  CHECK(occurrences(here.command("INFO ALL"), "RUNNING") == (two_homes ? 3 : 4));
  CHECK(occurrences(here.command("STOP ER *\nSTOP MANAGER !\nINFO ALL"), "STOPPED") ==
        (two_homes ? 3 : 4));
  CHECK_THAT(here.event_log(), !Contains("ERROR"));
}

TEST_CASE("killed processes and crashed databases lose, double and tear nothing") {
  constexpr int kRounds = 4;
  ScenarioWithOwnServers world{{},
                               {.two_homes = true,
                                .manager = "AUTORESTART ER *, RETRIES 1000, WAITSECONDS 0\n"
                                           "PURGEOLDEXTRACTS ./dirdat/*\nCHECKMINUTES 0",
                                .link = ", COMPRESS",
                                .megabytes = 1}};
  Pipeline& pipeline = world.pipeline;
  initialize(world.source);
  initialize(world.target);
  pipeline.start();

  const auto restart_manager = [](const Home& home) {
    home.kill("MGR");
    home.command("START MANAGER");
  };
  const auto crash = [](PostgresServer& server) {
    server.crash();
    server.start();
  };
  std::vector<std::function<void()>> faults{[&] { pipeline.source_home().kill("ext"); },
                                            [&] { pipeline.source_home().kill("pmp"); },
                                            [&] { pipeline.target_home().kill("rep"); },
                                            [&] { restart_manager(pipeline.source_home()); },
                                            [&] { restart_manager(pipeline.target_home()); },
                                            [&] { crash(world.own_source); },
                                            [&] { crash(world.own_target); }};

  std::optional<Subprocess> writer;
  std::mt19937 random{Catch::rngSeed()};
  for (int round = 0; round < kRounds; ++round) {
    std::ranges::shuffle(faults, random);
    for (const auto& fault : faults) {
      if (!writer || !writer->is_running()) {
        writer.emplace(
            Launch{{postgres_program("pgbench"), "-n", "-c3", "-T600", world.source.url()}});
      }
      // The next fault strikes at a random moment, which may be while the last is being mended.
      const Instant moment = now() + 1ms * (random() % 1200);
      do {
        REQUIRE(world.target.value(kDistinctSums) == "1");
      } while (now() < moment);
      fault();
    }
    pipeline.wait_until_caught_up();
  }
  writer.reset();
  wait_until("the writers have gone", [&] {
    return world.source.query("SELECT FROM pg_stat_activity WHERE application_name = 'pgbench'")
        .empty();
  });

  CHECK(pipeline.difference(pgbench_tables()) == kEqual);
  CHECK(std::stoi(world.target.value("SELECT count(*) FROM pgbench_history")) > 1000);
  CHECK_THAT(pipeline.source_home().event_log(), !Contains("ERROR"));
  CHECK_THAT(pipeline.target_home().event_log(), !Contains("ERROR"));
}

}  // namespace
}  // namespace trailspan::test
