#include "tests/bench/migration.h"

#include <fmt/format.h>

#include <thread>

#include "tests/bench/figures.h"
#include "tests/bench/workloads.h"
#include "tests/support/pipeline.h"
#include "tests/support/schemas.h"

namespace trailspan::test {
namespace {

constexpr int kTables = 500;

void require_equal(const std::string& difference) {
  if (difference != kEqual) throw std::runtime_error{difference};
}

// Returns the milliseconds for one.
double run_for_each_table(Database& database, std::string_view statement) {
  const Instant began = now();
  for (int i = 0; i < kTables; ++i) database.execute(fmt::format(fmt::runtime(statement), i));
  return seconds(now() - began) * 1000 / kTables;
}

void time_switchovers(PostgresPair& databases, const Home& there, const Home& back,
                      const std::string& title) {
  std::vector<double> pauses;
  std::vector<double> totals;
  for (int turn = 0; turn < 6; ++turn) {
    const Database& live = turn % 2 == 0 ? databases.source : databases.target;
    Subprocess load{
        {{postgres_program("pgbench"), "-n", "-c4", "-R1000", "-T600", "-Mprepared", live.url()}}};
    std::this_thread::sleep_for(3s);
    const Instant began = now();
    const std::string output =
        turn % 2 == 0 ? there.command("SWITCHOVER rep") : back.command("SWITCHOVER rep_b");
    totals.push_back(seconds(now() - began));
    pauses.push_back(std::stod(output.substr(output.find("paused for ") + 11)));
    std::ignore = load.finish();
  }
  require_equal(difference(databases.source, databases.target, workloads().front().tables));
  fmt::print("switchover {}: paused {:.0f} ms ({:.0f}), whole command {:.1f} s\n", title,
             percentile(pauses, 0.5), fmt::join(pauses, " "), percentile(totals, 0.5));
}

}  // namespace

void measure_ddl(PostgresServer& source, PostgresServer& target) {
  PostgresPair plain{source, target};
  PostgresPair followed{source, target};
  Pipeline pipeline{
      followed.source,
      followed.target,
      {.tables = "DDL\nTABLE public.*;", .maps = "DDL\nMAP public.*, TARGET public.*;"}};
  pipeline.start();
  for (const char* statement :
       {"CREATE TABLE t{} (id serial PRIMARY KEY, a int NOT NULL, b text, c date, d numeric)",
        "ALTER TABLE t{} ADD e int DEFAULT 1", "CREATE INDEX ON t{} (a)", "DROP TABLE t{}"}) {
    const double alone = run_for_each_table(plain.source, statement);
    pipeline.stop();
    const double hooked = run_for_each_table(followed.source, statement);
    const Instant began = now();
    pipeline.start();
    pipeline.wait_until_caught_up();
    const double applied = seconds(now() - began) * 1000 / kTables;
    if (full_schema(followed.source) != full_schema(followed.target))
      require_equal("the schemas differ");
    fmt::print("{:.12}: {:.1f} ms alone, {:.1f} ms with the triggers, {:.1f} ms to replicate\n",
               statement, alone, hooked, applied);
  }
}

void measure_switchover(PostgresServer& source, PostgresServer& target) {
  for (const bool has_more : {false, true}) {
    PostgresPair databases{source, target};
    workloads().front().prepare(databases.source);
    if (has_more)
      run_for_each_table(
          databases.source,
          "CREATE TABLE t{0} (id serial PRIMARY KEY); INSERT INTO t{0} DEFAULT VALUES");
    const Home home;
    output_of({program("trailspan"), "replicate", databases.source.url(), databases.target.url(),
               "--home", home.path()});
    time_switchovers(databases, home, home, has_more ? "with more tables" : "in one home");
  }
  PostgresPair databases{source, target};
  for (PostgresDatabase* each : {&databases.source, &databases.target})
    workloads().front().prepare(*each);
  Pipeline pipeline{databases.source, databases.target, {.two_homes = true}};
  pipeline.add();
  const Home& first = pipeline.source_home();
  const Home& second = pipeline.target_home();
  first.pair_with(second, second.port(), ", SWITCHOVER");
  second.pair_with(first, first.port(), ", SWITCHOVER");
  pipeline.start();
  time_switchovers(databases, second, first, "between two homes");
}

}  // namespace trailspan::test
