#include "tests/bench/load.h"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "tests/bench/figures.h"
#include "tests/bench/workloads.h"
#include "tests/support/bank.h"
#include "tests/support/home.h"

namespace trailspan::test {
namespace {

constexpr std::uint64_t kLargeTable = 2'000'000;

void create_large_table(Database& database, std::uint64_t rows) {
  create_events(database);
  database.execute(insert_events(1, rows));
  database.execute("CREATE INDEX ON events (kind)");
}

void create_small_tables(Database& database) {
  create_events(database);
  database.execute(insert_events(1, 2000));
  for (int i = 1; i < 500; ++i) {
    database.execute(fmt::format(
        "CREATE TABLE events{0} (LIKE events INCLUDING ALL); INSERT INTO events{0} TABLE events",
        i));
  }
}

// By the servers' own arithmetic, since the tables are too large to fetch.
Rows fingerprints(Database& database) {
  Rows all;
  for (const std::string& table :
       database.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")) {
    all.push_back(database.value(
        fmt::format("SELECT count(*), sum(hashtextextended(t::text, 0)) FROM {} t", table)));
  }
  all.push_back(database.value("SELECT count(*) FROM pg_indexes WHERE schemaname = 'public'"));
  return all;
}

template <typename Work>
double time_of(Work work) {
  const Instant began = now();
  work();
  return seconds(now() - began);
}

void dump_into(Database& source, Database& target, const char* options) {
  output_of({"bash", "-c", R"(set -o pipefail; "$1" $2 "$3" | "$4" -qX -v ON_ERROR_STOP=1 "$5")",
             "-", postgres_program("pg_dump"), options, source.url(), postgres_program("psql"),
             target.url()});
}

using Times = std::map<std::string, std::vector<double>>;

void run_trailspan(Database& source, Database& target, Times& times) {
  const Home home;
  const auto trailspan = [&](const char* verb) {
    output_of({program("trailspan"), verb, source.url(), target.url(), "--home", home.path()});
  };
  times["replicate"].push_back(time_of([&] { trailspan("replicate"); }));
  times["VERIFY"].push_back(time_of([&] { home.command("VERIFY REPLICAT rep"); }));
  times["verify"].push_back(time_of([&] { trailspan("verify"); }));
  output_of({program("trailspan"), "remove", "--home", home.path()});
}

void run_dump(Database& source, Database& target, Times& times) {
  times["pg_dump | psql"].push_back(time_of([&] { dump_into(source, target, ""); }));
}

void run_pgcopydb(Database& source, Database& target, Times& times) {
  const TemporaryFolder folder;
  times["pgcopydb"].push_back(time_of([&] {
    output_of({"pgcopydb", "clone", "--dir", folder.path() / "work", "--source", source.url(),
               "--target", target.url()});
  }));
}

void run_subscription(Database& source, Database& target, Times& times) {
  times["subscription"].push_back(time_of([&] {
    dump_into(source, target, "--schema-only");
    source.execute("CREATE PUBLICATION native FOR TABLES IN SCHEMA public");
    target.execute(fmt::format(
        "CREATE SUBSCRIPTION native CONNECTION '{}' PUBLICATION native WITH (binary = true)",
        source.url()));
    wait_until(
        "the subscription has copied its tables",
        [&] {
          return target
              .query("SELECT FROM pg_subscription_rel WHERE srsubstate NOT IN ('s', 'r') LIMIT 1")
              .empty();
        },
        10min);
  }));
  target.execute("DROP SUBSCRIPTION native");
  source.execute("DROP PUBLICATION native");
}

void race(const char* title, PostgresServer& source_server, PostgresServer& target_server,
          const std::function<void(Database&)>& fill) {
  const auto source = source_server.create_database();
  fill(*source);
  source->execute("VACUUM ANALYZE");
  const Rows expected = fingerprints(*source);
  Times times;
  for (int round = 0; round < kRounds; ++round) {
    for (const auto contestant : {run_trailspan, run_dump, run_pgcopydb, run_subscription}) {
      const auto target = target_server.create_database();
      source->execute("CHECKPOINT");
      target->execute("CHECKPOINT");
      contestant(*source, *target, times);
      if (fingerprints(*target) != expected) throw std::runtime_error{"a copy differs"};
      target_server.drop_database(target->name());
    }
  }
  fmt::print("load    {}\n", title);
  const double ours = percentile(times.at("replicate"), 0.5);
  for (const auto& [name, each] : times) {
    fmt::print("        {:<15}{:>6.2f} s ({:.2f})   {:.2f} of replicate's time\n", name,
               percentile(each, 0.5), fmt::join(each, " "), percentile(each, 0.5) / ours);
  }
  source_server.drop_database(source->name());
}

}  // namespace

void measure_loads(PostgresServer& source, PostgresServer& target) {
  race("one table of 2,000,000 rows", source, target,
       [](Database& database) { create_large_table(database, kLargeTable); });
  race("500 tables of 2,000 rows", source, target, create_small_tables);
}

void measure_large_load(PostgresServer& source_server, PostgresServer& target_server) {
  const auto source = source_server.create_database();
  const auto target = target_server.create_database();
  create_large_table(*source, 10 * kLargeTable);
  create_bank(*source);
  fill_bank(*source, 1000);
  source->execute("VACUUM ANALYZE");
  const Home home;
  fmt::print("load    20,000,000 rows in {:.1f} s\n", time_of([&] {
               output_of({program("trailspan"), "replicate", source->url(), target->url(), "--home",
                          home.path()});
             }));

  BankClerk clerk{*source, 1000};
  fmt::print("        VERIFY under load, equal   {:.1f} s\n",
             time_of([&] { home.command("VERIFY REPLICAT rep"); }));
  target->execute(
      "UPDATE events SET kind = -1 WHERE id = 7; DELETE FROM events WHERE id = 8; INSERT INTO "
      "payments VALUES (5, -1)");
  fmt::print("        REPAIR of three rows       {:.1f} s\n",
             time_of([&] { home.command("VERIFY REPLICAT rep, REPAIR"); }));
  clerk.finish();
  home.command("WAIT REPLICAT rep");
  if (fingerprints(*target) != fingerprints(*source))
    throw std::runtime_error{"the repaired copy differs"};
  for (const char* name : {"EXT", "REP"})
    fmt::print("        {} peak {:.0f} MB\n", name, megabytes(home.process_id(name), "VmHWM"));
  output_of({program("trailspan"), "remove", "--home", home.path()});
  source_server.drop_database(source->name());
  target_server.drop_database(target->name());
}

}  // namespace trailspan::test
