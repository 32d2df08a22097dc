// Trailspan against a PostgreSQL subscription. docs/benchmarks.md describes the method.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>
#include <stdexcept>
#include <thread>

#include "tests/bench/figures.h"
#include "tests/bench/load.h"
#include "tests/bench/mariadb.h"
#include "tests/bench/migration.h"
#include "tests/bench/sqlite.h"
#include "tests/bench/tools.h"
#include "tests/bench/workloads.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {
namespace {

constexpr int kRounds = 3;

struct Servers {
  // A subscription's launcher would otherwise let up to 5 seconds pass before it starts a worker.
  std::vector<std::string> settings{"fsync = on", "shared_buffers = 2GB", "max_wal_size = 16GB",
                                    "checkpoint_timeout = 1h",
                                    "wal_retrieve_retry_interval = 10ms"};
  PostgresServer source{settings};
  PostgresServer target{settings};
};

// One way of replicating into a target database of its own. It is created stopped.
class Contestant {
 public:
  Contestant(PostgresServer& server, const std::string& starting_point)
      : server_{server}, target_{server.create_database("TEMPLATE " + starting_point)} {}
  virtual ~Contestant() = default;

  virtual void start() = 0;
  // Leaves nothing that could take time from the next contestant.
  void retire() {
    stop();
    server_.drop_database(target_->name());
  }
  PostgresDatabase& target() { return *target_; }

 private:
  virtual void stop() = 0;

  PostgresServer& server_;
  std::unique_ptr<PostgresDatabase> target_;
};

class Subscription final : public Contestant {
 public:
  Subscription(PostgresDatabase& source, PostgresServer& server, const std::string& starting_point)
      : Contestant{server, starting_point} {
    target().execute(
        fmt::format("CREATE SUBSCRIPTION {} CONNECTION '{}' PUBLICATION native "
                    "WITH (enabled = false, copy_data = false, binary = true)",
                    target().name(), source.url()));
  }
  void start() override {
    target().execute(fmt::format("ALTER SUBSCRIPTION {} ENABLE", target().name()));
  }

 private:
  void stop() override { target().execute("DROP SUBSCRIPTION " + target().name()); }
};

class Trailspan final : public Contestant {
 public:
  Trailspan(PostgresDatabase& source, PostgresServer& server, const std::string& starting_point,
            const std::string& maps)
      : Contestant{server, starting_point}, pipeline_{source, target(), {.maps = maps}} {
    pipeline_.add();
  }
  void start() override { pipeline_.start(); }
  void reapply() { pipeline_.target_home().command("REAPPLY REPLICAT rep"); }

 private:
  void stop() override { pipeline_.stop(); }

  Pipeline pipeline_;
};

// A source, and for each round a subscription and a pipeline that all start at the same point.
// With `races_plain`, a plain pipeline stands in for the subscription.
struct Race {
  Race(Servers& servers, const std::function<void(PostgresDatabase&)>& prepare, int rounds,
       const std::string& maps = "", bool races_plain = false)
      : source{servers.source.create_database()} {
    prepare(*source);
    source->execute("CREATE TABLE finish (id int PRIMARY KEY)");
    source->execute("VACUUM ANALYZE");
    const auto copy = servers.target.create_database();
    output_of({"bash", "-c", R"(set -o pipefail; "$1" "$2" | "$3" -qX -v ON_ERROR_STOP=1 "$4")",
               "-", postgres_program("pg_dump"), source->url(), postgres_program("psql"),
               copy->url()});
    copy->execute("VACUUM ANALYZE");
    copy->disconnect();
    source->execute("CREATE PUBLICATION native FOR TABLES IN SCHEMA public");
    for (int round = 0; round < rounds; ++round) {
      contestants.push_back(
          std::make_unique<Trailspan>(*source, servers.target, copy->name(), maps));
      if (!races_plain) {
        contestants.push_back(
            std::make_unique<Subscription>(*source, servers.target, copy->name()));
      } else {
        contestants.push_back(
            std::make_unique<Trailspan>(*source, servers.target, copy->name(), ""));
      }
    }
    servers.target.drop_database(copy->name());
  }

  std::unique_ptr<PostgresDatabase> source;
  std::vector<std::unique_ptr<Contestant>> contestants;  // Trailspan at the even places
};

void await_finish(Database& target) {
  const Instant deadline = now() + 10min;
  while (target.query("SELECT FROM finish").empty()) {
    if (now() > deadline) throw std::runtime_error{"a contestant did not finish"};
    std::this_thread::sleep_for(10ms);
  }
}

void require_equal(Database& source, Database& target, const std::vector<std::string>& tables) {
  if (const std::string found = difference(source, target, tables); found != kEqual) {
    throw std::runtime_error{found};
  }
}

// Returns how many times faster Trailspan was.
double measure_backlog(Servers& servers, const Workload& workload) {
  Race race{servers, workload.prepare, kRounds, workload.maps, workload.races_plain};
  servers.source.admin().execute(
      fmt::format("ALTER DATABASE {} SET synchronous_commit = off", race.source->name()));
  race.source->disconnect();
  workload.write_backlog(*race.source);
  race.source->execute("SET synchronous_commit = on; INSERT INTO finish VALUES (1)");
  race.source->execute("VACUUM ANALYZE");  // or autovacuum would run beside the first contestant
  servers.source.admin().execute("CHECKPOINT");

  std::array<std::vector<double>, 2> rates;
  for (std::size_t i = 0; i < race.contestants.size(); ++i) {
    Contestant& contestant = *race.contestants[i];
    const bool is_damaged = i % 2 == 0 && !workload.damage.empty();
    if (is_damaged) contestant.target().execute(workload.damage);
    contestant.target().execute("CHECKPOINT");
    const Instant began = now();
    contestant.start();
    await_finish(contestant.target());
    rates.at(i % 2).push_back(static_cast<double>(workload.changes) / 1000 /
                              seconds(now() - began));
    if (is_damaged) {
      contestant.target().execute(workload.mend);
      dynamic_cast<Trailspan&>(contestant).reapply();
    }
    require_equal(*race.source, contestant.target(), workload.tables);
    contestant.retire();
  }
  servers.source.drop_database(race.source->name());
  const double ours = percentile(rates[0], 0.5);
  const double theirs = percentile(rates[1], 0.5);
  fmt::print(
      "{:<8}{:>5.2f}x   Trailspan {:>4.0f} ({:.0f})   {} {:>4.0f} ({:.0f})   "
      "thousand changes/s\n",
      workload.name, ours / theirs, ours, fmt::join(rates[0], " "),
      workload.races_plain ? "plain" : "subscription", theirs, fmt::join(rates[1], " "));
  return ours / theirs;
}

// What the two servers need for the insert workload with nothing between them: one decodes it all
// in one call while the other, without waiting for that, loads the same rows with one COPY.
void measure_ceiling(Servers& servers) {
  const Workload& workload = *std::ranges::find(workloads(), "insert", &Workload::name);
  PostgresPair databases{servers.source, servers.target};
  workload.prepare(databases.source);
  workload.prepare(databases.target);
  databases.source.execute("CREATE PUBLICATION native FOR TABLE events");
  databases.source.execute("SELECT pg_create_logical_replication_slot('ceiling', 'pgoutput')");
  workload.write_backlog(databases.source);
  databases.source.execute("VACUUM ANALYZE");
  const std::string file = (servers.source.data() / "events").string();
  databases.source.execute(fmt::format("COPY events TO '{}' (FORMAT binary)", file));

  std::vector<double> rates;
  for (int round = 0; round < kRounds; ++round) {
    databases.target.execute("TRUNCATE events; CHECKPOINT; SET synchronous_commit = off");
    const Instant began = now();
    std::jthread decoding{[&] {
      databases.source.execute(
          "COPY (SELECT data FROM pg_logical_slot_peek_binary_changes('ceiling', NULL, NULL, "
          "'proto_version', '1', 'publication_names', 'native', 'binary', 'true')) "
          "TO '/dev/null' (FORMAT binary)");
    }};
    databases.target.execute(fmt::format("COPY events FROM '{}' (FORMAT binary)", file));
    decoding.join();
    rates.push_back(static_cast<double>(workload.changes) / 1000 / seconds(now() - began));
  }
  fmt::print("ceiling for insert, the two servers alone {:.0f} ({:.0f})   thousand changes/s\n",
             percentile(rates, 0.5), fmt::join(rates, " "));
}

// From a commit on the source until a query on the target sees it, while pgbench writes too.
void measure_delay(Servers& servers) {
  const std::array names{"Trailspan", "subscription"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    Race race{servers, workloads().front().prepare, 1};
    Contestant& contestant = *race.contestants.at(i);
    contestant.start();
    Subprocess load{{{postgres_program("pgbench"), "-n", "-c2", "-R1000", "-T20", "-Mprepared",
                      race.source->url()}}};
    std::vector<double> delays;
    for (int id = 1; load.is_running(); ++id) {
      race.source->execute(fmt::format("INSERT INTO finish VALUES ({})", id));
      const Instant committed = now();
      while (
          contestant.target().query(fmt::format("SELECT FROM finish WHERE id = {}", id)).empty()) {
        std::this_thread::sleep_for(200us);
      }
      if (id > 20) delays.push_back(seconds(now() - committed) * 1000);
      std::this_thread::sleep_for(20ms);
    }
    fmt::print("delay   {:<13} median {:.1f} ms, p99 {:.1f} ms\n", names.at(i),
               percentile(delays, 0.5), percentile(delays, 0.99));
    for (const auto& each : race.contestants) each->retire();
    servers.source.drop_database(race.source->name());
  }
}

void measure_memory(Servers& servers) {
  constexpr Duration kIdleTime = 20s;
  PostgresPair databases{servers.source, servers.target};
  Pipeline pipeline{databases.source, databases.target};
  create_events(databases.source);
  create_events(databases.target);
  pipeline.start();
  databases.source.execute(insert_events(1, 5'000'000));
  pipeline.wait_until_caught_up(10min);
  require_equal(databases.source, databases.target, {"events"});

  fmt::print("memory  one transaction of 5,000,000 rows, then {} idle seconds\n", kIdleTime / 1s);
  std::vector<std::tuple<const char*, pid_t, Duration>> processes;
  for (const char* name : {"MGR", "EXT", "PMP", "REP"}) {
    const pid_t id = pipeline.source_home().process_id(name);
    processes.emplace_back(name, id, processor_time(id));
  }
  std::this_thread::sleep_for(kIdleTime);
  for (const auto& [name, id, before] : processes) {
    fmt::print("        {}  peak {:>3.0f} MB   idle {:>2.0f} MB and {:.2f}% of a core\n", name,
               megabytes(id, "VmHWM"), megabytes(id, "VmRSS"),
               100 * seconds(processor_time(id) - before) / seconds(kIdleTime));
  }
}

void measure(const std::set<std::string>& chosen) {
  std::set<std::string> known{
      "ceiling", "delay", "load",   "load-size", "mapping",    "memory", "sqlite",   "sqlite-size",
      "discard", "info",  "search", "tools",     "switchover", "ddl",    "conflict", "mariadb"};
  for (const Workload& workload : workloads()) known.insert(workload.name);
  if (!std::ranges::includes(known, chosen)) {
    throw std::runtime_error{fmt::format("choose among: {}", fmt::join(known, " "))};
  }
  const std::set<std::string>& wanted = chosen.empty() ? known : chosen;
  Servers servers;
  fmt::print("PostgreSQL {}, {} cores\n", servers.source.admin().value("SHOW server_version"),
             std::thread::hardware_concurrency());
  std::vector<double> ratios;
  double product = 1;
  for (const Workload& workload : workloads()) {
    if (wanted.contains(workload.name))
      product *= ratios.emplace_back(measure_backlog(servers, workload));
  }
  if (ratios.size() > 1) {
    fmt::print("mean    {:>5.2f}x   (geometric)\n",
               std::pow(product, 1 / static_cast<double>(ratios.size())));
  }
  if (wanted.contains("mapping")) measure_backlog(servers, mapped_tpcb());
  for (const Workload& workload :
       wanted.contains("discard") ? discarding() : std::vector<Workload>{})
    measure_backlog(servers, workload);
  if (wanted.contains("conflict")) measure_backlog(servers, conflicting_tpcb());
  if (wanted.contains("mariadb")) measure_mariadb();
  if (wanted.contains("info")) measure_info();
  if (wanted.contains("search")) measure_search();
  if (wanted.contains("tools")) measure_tools(servers.source, servers.target);
  if (wanted.contains("ddl")) measure_ddl(servers.source, servers.target);
  if (wanted.contains("switchover")) measure_switchover(servers.source, servers.target);
  if (wanted.contains("ceiling")) measure_ceiling(servers);
  if (wanted.contains("delay")) measure_delay(servers);
  if (wanted.contains("memory")) measure_memory(servers);
  if (wanted.contains("load")) measure_loads(servers.source, servers.target);
  if (wanted.contains("load-size")) measure_large_load(servers.source, servers.target);
  if (wanted.contains("sqlite")) measure_sqlite_writers();
  if (wanted.contains("sqlite-size")) measure_sqlite_sizes();
}

}  // namespace
}  // namespace trailspan::test

int main(int argc, char** argv) {
  try {
    std::ignore = std::setvbuf(stdout, nullptr, _IOLBF, 0);
    trailspan::test::measure({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& failure) {
    std::ignore = std::fputs(failure.what(), stderr);
    std::ignore = std::fputc('\n', stderr);
    return 1;
  }
}
