// The benchmarks. docs/benchmarks.md describes the method.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <set>
#include <span>
#include <stdexcept>
#include <thread>

#include "tests/bench/chart.h"
#include "tests/bench/figures.h"
#include "tests/bench/kafka.h"
#include "tests/bench/load.h"
#include "tests/bench/mariadb.h"
#include "tests/bench/migration.h"
#include "tests/bench/pairs.h"
#include "tests/bench/race.h"
#include "tests/bench/sqlite.h"
#include "tests/bench/tools.h"
#include "tests/bench/wide.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {
namespace {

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

void measure_growth(Servers& servers) {
  for (const std::uint64_t rows : {500'000U, 5'000'000U}) {
    PostgresPair databases{servers.source, servers.target};
    Pipeline pipeline{databases.source, databases.target};
    create_events(databases.source);
    create_events(databases.target);
    pipeline.on_both("CREATE TABLE finish (id int PRIMARY KEY)");
    pipeline.add();
    for (std::uint64_t id = 1; id < rows; id += 1000)
      databases.source.execute(insert_events(id, id + 999));
    databases.source.execute("INSERT INTO finish VALUES (1)");
    databases.source.execute("VACUUM ANALYZE");
    pipeline.on_both("CHECKPOINT");
    fmt::print("growth  {:>7} rows in {:.2f} s", rows,
               time_to_finish(databases.target, [&] { pipeline.start(); }));
    for (const char* name : {"MGR", "EXT", "PMP", "REP"})
      fmt::print("   {} {:.0f} MB", name,
                 megabytes(pipeline.source_home().process_id(name), "VmHWM"));
    fmt::print("\n");
    require_equal(databases.source, databases.target, {"events"});
  }
}

struct Part {
  std::string name;
  std::function<void()> measure;
  std::string family{};  // another name that chooses it
};

std::vector<Part> list_parts(Servers& servers, std::vector<Ratio>& ratios) {
  std::vector<Part> parts;
  const auto add_race = [&](const Workload& each, const char* family) {
    parts.push_back({each.name,
                     [each, &ratios] { ratios.push_back({each.name, measure_backlog(each)}); },
                     family});
  };
  for (Workload each : workloads()) {
    each.races_pglogical = true;
    add_race(each, "main");
  }
  for (const Workload& each : wide_workloads()) add_race(each, "wide");
  const auto on_both = [&](auto measure) {
    return [&servers, measure] { measure(servers.source, servers.target); };
  };
  parts.insert(parts.end(),
               {{"growth", [&] { measure_growth(servers); }},
                {"pairs", on_both(measure_pairs)},
                {"kafka", [&] { measure_kafka(servers.source); }},
                {"mapping", [] { measure_backlog(mapped_tpcb()); }},
                {"discard", [] { std::ranges::for_each(discarding(), measure_backlog); }},
                {"conflict", [] { measure_backlog(conflicting_tpcb()); }},
                {"mariadb-oltp", [] { measure_mariadb("oltp"); }, "mariadb"},
                {"mariadb-insert", [] { measure_mariadb("insert"); }, "mariadb"},
                {"info", measure_info},
                {"search", measure_search},
                {"tools", on_both(measure_tools)},
                {"ddl", on_both(measure_ddl)},
                {"switchover", on_both(measure_switchover)},
                {"ceiling", [&] { measure_ceiling(servers); }},
                {"delay", measure_delay},
                {"memory", [&] { measure_memory(servers); }},
                {"load", on_both(measure_loads)},
                {"load-size", on_both(measure_large_load)},
                {"sqlite", measure_sqlite_writers},
                {"sqlite-size", measure_sqlite_sizes}});
  return parts;
}

void measure(const std::set<std::string>& chosen) {
  Servers servers;
  std::vector<Ratio> ratios;
  const std::vector<Part> parts = list_parts(servers, ratios);
  std::set<std::string> known;
  for (const Part& part : parts) known.insert({part.name, part.family});
  if (!std::ranges::includes(known, chosen))
    throw std::runtime_error{fmt::format("choose among:{}", fmt::join(known, " "))};
  fmt::print("PostgreSQL {}, {} cores\n", servers.source.admin().value("SHOW server_version"),
             std::thread::hardware_concurrency());
  for (const Part& part : parts) {
    if (chosen.empty() || chosen.contains(part.name) || chosen.contains(part.family))
      part.measure();
  }
  if (!chosen.empty() && !chosen.contains("main")) return;
  double product = 1;
  for (const Ratio& each : std::span{ratios}.first(workloads().size())) product *= each.ratio;
  fmt::print("geometric mean of the main workloads {:.2f}x\n",
             std::pow(product, 1 / static_cast<double>(workloads().size())));
  write_text(source_folder() / "build/benchmarks.svg", draw_chart(ratios));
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
