#include "tests/bench/race.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <stdexcept>
#include <thread>

#include "tests/bench/figures.h"
#include "tests/support/pipeline.h"
#include "tests/support/proxy.h"

namespace trailspan::test {
namespace {

constexpr Duration kOneWay = 10ms;

bool has_pglogical() { return exists(postgres_program("../lib/pglogical.so")); }

std::vector<std::string> server_settings(bool for_pglogical) {
  // A subscription's launcher would otherwise let up to 5 seconds pass before it starts a worker.
  std::vector<std::string> settings{"fsync = on",
                                    "shared_buffers = 2GB",
                                    "max_wal_size = 16GB",
                                    "checkpoint_timeout = 1h",
                                    "wal_retrieve_retry_interval = 10ms",
                                    "max_locks_per_transaction = 256",
                                    "autovacuum = off"};
  // pglogical inserts in batches only if it need not resolve conflicts.
  if (for_pglogical) {
    settings.insert(settings.end(),
                    {"shared_preload_libraries = pglogical", "max_worker_processes = 30",
                     "pglogical.conflict_resolution = error"});
  }
  return settings;
}

// Of a server's processes, alive or not.
Duration server_time(const PostgresServer& server) {
  constexpr int kFieldsBeforeChildren = 15;
  const int parent = std::stoi(read_text(server.data() / "postmaster.pid"));
  std::ifstream status{fmt::format("/proc/{}/stat", parent)};
  std::string skipped;
  for (int field = 0; field < kFieldsBeforeChildren; ++field) status >> skipped;
  std::int64_t user = 0;
  std::int64_t system = 0;
  status >> user >> system;
  Duration sum = Duration{1s} * (user + system) / sysconf(_SC_CLK_TCK);
  std::ifstream children{fmt::format("/proc/{0}/task/{0}/children", parent)};
  for (pid_t id = 0; children >> id;) {
    try {
      sum += processor_time(id);
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it has just ended.
    }
  }
  return sum;
}

// One way of replicating into a target database of its own. It is created stopped.
class Contestant {
 public:
  Contestant(const char* title, PostgresServer& server, const std::string& starting_point)
      : name{title}, target_{server.create_database("TEMPLATE " + starting_point)} {}
  virtual ~Contestant() = default;

  virtual void start() = 0;
  virtual void stop() = 0;
  // What its own processes have used.
  virtual std::string usage() { return {}; }
  PostgresDatabase& target() { return *target_; }

  const std::string name;

 private:
  std::unique_ptr<PostgresDatabase> target_;
};

class Subscription final : public Contestant {
 public:
  Subscription(const std::string& source, PostgresServer& server, const std::string& starting_point)
      : Contestant{"subscription", server, starting_point} {
    target().execute(
        fmt::format("CREATE SUBSCRIPTION {} CONNECTION '{}' PUBLICATION native "
                    "WITH (enabled = false, copy_data = false, binary = true)",
                    target().name(), source));
  }
  void start() override {
    target().execute(fmt::format("ALTER SUBSCRIPTION {} ENABLE", target().name()));
  }

 private:
  void stop() override { target().execute("DROP SUBSCRIPTION " + target().name()); }
};

class Pglogical final : public Contestant {
 public:
  Pglogical(const std::string& source, PostgresServer& server, const std::string& starting_point)
      : Contestant{"pglogical", server, starting_point} {
    target().execute(
        fmt::format("CREATE EXTENSION pglogical; SELECT pglogical.create_node('{}', '{}')",
                    target().name(), target().url()));
    call("create_subscription", fmt::format(", '{}', synchronize_data := false", source));
    await("replicating");
    call("alter_subscription_disable", ", true");
    await("disabled");
  }
  void start() override { call("alter_subscription_enable", ", true"); }

  static void publish(PostgresDatabase& source) {
    source.execute(fmt::format(R"(
      CREATE EXTENSION pglogical; SELECT pglogical.create_node('source', '{}');
      SELECT pglogical.replication_set_add_table(CASE WHEN relhasindex THEN 'default' ELSE 'default_insert_only' END, oid)
      FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind = 'r')",
                               source.url()));
  }

 private:
  void stop() override { call("drop_subscription", ""); }
  void call(const char* function, const std::string& arguments) {
    target().execute(
        fmt::format("SELECT pglogical.{}('{}'{})", function, target().name(), arguments));
  }
  void await(const std::string& status) {
    wait_until("pglogical is " + status, [&] {
      return target().value("SELECT status FROM pglogical.show_subscription_status()") == status;
    });
  }
};

class Trailspan final : public Contestant {
 public:
  Trailspan(const char* title, PostgresDatabase& source, PostgresServer& server,
            const std::string& starting_point, const Workload& workload)
      : Contestant{title, server, starting_point},
        pipeline_{source,
                  target(),
                  {.two_homes = workload.far == Workload::Far::pump, .maps = workload.maps}} {
    if (workload.far == Workload::Far::target)
      pipeline_.options().target_url =
          target().url_for("admin", link_.emplace(server.port(), kOneWay).port());
    if (workload.far == Workload::Far::pump)
      pipeline_.options().pump_port = link_.emplace(pipeline_.target_home().port(), kOneWay).port();
    pipeline_.add();
  }
  void start() override { pipeline_.start(); }
  std::string usage() override {
    std::string text;
    double peak = 0;
    for (const auto& [name, id] : {std::pair{"extract", pipeline_.source_home().process_id("EXT")},
                                   {"pump", pipeline_.source_home().process_id("PMP")},
                                   {"manager", pipeline_.target_home().process_id("MGR")},
                                   {"replicat", pipeline_.target_home().process_id("REP")}}) {
      text += fmt::format(", {} {:.2f}", name, seconds(processor_time(id)));
      peak = std::max(peak, megabytes(id, "VmHWM"));
    }
    return fmt::format("{}; peak {:.0f} MB", text, peak);
  }
  void reapply() { pipeline_.target_home().command("REAPPLY REPLICAT rep"); }

 private:
  void stop() override { pipeline_.stop(); }

  std::optional<Proxy> link_;
  Pipeline pipeline_;
};

// Servers of its own, since pglogical keeps a database from being dropped. On them a source, and
// for each round a pipeline and its peers, which all start at the same point.
struct Race {
  Race(const Workload& workload, int rounds)
      : races_pglogical{workload.races_pglogical && has_pglogical()} {
    workload.prepare(*source);
    source->execute("CREATE TABLE finish (id int PRIMARY KEY)");
    source->execute("VACUUM ANALYZE");
    const auto copy = servers.target.create_database();
    output_of({"bash", "-c", R"(set -o pipefail; "$1" "$2" | "$3" -qX -v ON_ERROR_STOP=1 "$4")",
               "-", postgres_program("pg_dump"), source->url(), postgres_program("psql"),
               copy->url()});
    copy->execute("VACUUM ANALYZE");
    copy->disconnect();
    source->execute("CREATE PUBLICATION native FOR TABLES IN SCHEMA public");
    if (races_pglogical) Pglogical::publish(*source);
    const std::string url =
        source->url_for("admin", workload.far == Workload::Far::none
                                     ? 0
                                     : link.emplace(servers.source.port(), kOneWay).port());
    PostgresServer& target = servers.target;
    for (int round = 0; round < rounds; ++round) {
      all.push_back(std::make_unique<Trailspan>(kOurs, *source, target, copy->name(), workload));
      if (workload.races_plain) {
        all.push_back(
            std::make_unique<Trailspan>("plain", *source, target, copy->name(), Workload{}));
      } else {
        all.push_back(std::make_unique<Subscription>(url, target, copy->name()));
      }
      if (races_pglogical) all.push_back(std::make_unique<Pglogical>(url, target, copy->name()));
    }
  }

  static constexpr const char* kOurs = "Trailspan";
  bool races_pglogical;
  Servers servers{races_pglogical};
  std::unique_ptr<PostgresDatabase> source = servers.source.create_database();
  std::optional<Proxy> link;
  std::vector<std::unique_ptr<Contestant>> all;
};

}  // namespace

Servers::Servers(bool for_pglogical)
    : source{server_settings(for_pglogical)}, target{server_settings(for_pglogical)} {}

double measure_backlog(const Workload& workload) {
  Race race{workload, kRounds};
  race.servers.source.admin().execute(
      fmt::format("ALTER DATABASE {} SET synchronous_commit = off", race.source->name()));
  race.source->disconnect();
  workload.write_backlog(*race.source);
  race.source->execute("SET synchronous_commit = on; INSERT INTO finish VALUES (1)");
  race.source->execute("VACUUM ANALYZE");
  race.source->execute("CHECKPOINT");

  std::map<std::string, std::vector<double>> rates;
  std::map<std::string, std::string> usages;
  for (const auto& contestant : race.all) {
    const bool is_damaged = contestant->name == Race::kOurs && !workload.damage.empty();
    if (is_damaged) contestant->target().execute(workload.damage);
    contestant->target().execute("CHECKPOINT");
    const Duration source = server_time(race.servers.source);
    const Duration target = server_time(race.servers.target);
    const double taken = time_to_finish(contestant->target(), [&] { contestant->start(); });
    usages[contestant->name] =
        fmt::format("{:.2f} s; processor: source {:.2f}, target {:.2f}{}", taken,
                    seconds(server_time(race.servers.source) - source),
                    seconds(server_time(race.servers.target) - target), contestant->usage());
    rates[contestant->name].push_back(static_cast<double>(workload.changes) / 1000 / taken);
    if (is_damaged) {
      contestant->target().execute(workload.mend);
      dynamic_cast<Trailspan&>(*contestant).reapply();
    }
    require_equal(*race.source, contestant->target(), workload.tables);
    contestant->stop();
  }
  double best_peer = 0;
  std::string figures;
  for (const auto& [name, all] : rates) {
    if (name != Race::kOurs) best_peer = std::max(best_peer, percentile(all, 0.5));
    figures +=
        fmt::format("   {} {:.3g} ({:.3g})", name, percentile(all, 0.5), fmt::join(all, " "));
  }
  const double ratio = percentile(rates[Race::kOurs], 0.5) / best_peer;
  fmt::print("{:<11}{:>5.2f}x{}   thousand changes/s\n", workload.name, ratio, figures);
  for (const auto& [name, usage] : usages)
    fmt::print("           last run of {}: {}\n", name, usage);
  return ratio;
}

void measure_delay() {
  for (const std::size_t place : {0U, 1U}) {
    Race race{workloads().front(), 1};
    Contestant& contestant = *race.all.at(place);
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
    fmt::print("delay   {:<13} median {:.1f} ms, p99 {:.1f} ms\n", contestant.name,
               percentile(delays, 0.5), percentile(delays, 0.99));
  }
}

}  // namespace trailspan::test
