#include "tests/bench/tools.h"

#include <fmt/format.h>

#include <thread>

#include "common/trail/moment.h"
#include "tests/bench/figures.h"
#include "tests/bench/workloads.h"
#include "tests/support/pipeline.h"
#include "tests/support/sample_trail.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

struct Cost {
  double seconds = 0;
  double megabytes = 0;
};

// Throws unless its output holds `proof`.
Cost cost_of(const std::vector<std::string>& arguments, const std::string& proof) {
  const Instant began = now();
  Subprocess process{{arguments}};
  Cost cost;
  for (; process.is_running(); std::this_thread::sleep_for(2ms)) {
    try {
      cost.megabytes = std::max(cost.megabytes, megabytes(process.id(), "VmHWM"));
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it has just ended.
    }
  }
  cost.seconds = seconds(now() - began);
  const Outcome outcome = process.finish();
  if (outcome.status != 0 || outcome.output.find(proof) == std::string::npos)
    throw std::runtime_error{outcome.output};
  return cost;
}

}  // namespace

void measure_info() {
  constexpr int kGroups = 200;
  constexpr int kRunning = 100;  // each takes one of the user's 128 inotify instances
  const SqliteDatabase source;
  const SqliteDatabase target;
  const Home home;
  home.write_parameters(
      "ext", fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL dirdat/aa\nTABLE *.*;", source.url()));
  home.command("START MANAGER\nADD EXTRACT ext, TRANLOG, BEGIN NOW\nSTART ext");
  for (int i = 1; i < kGroups; ++i) {
    home.write_parameters(
        fmt::format("r{}", i),
        fmt::format("REPLICAT r{}\nTARGETDB {}\nMAP *.*, TARGET *.*;", i, target.url()));
    home.command(fmt::format("ADD REPLICAT r{0}, EXTTRAIL dirdat/aa\n{1} r{0}", i,
                             i < kRunning ? "START" : "STATUS"));
  }
  std::vector<double> times(51);
  for (double& time : times)
    time = 1000 * cost_of(home.ggsci_launch("INFO ALL").arguments, "R199").seconds;
  fmt::print(
      "info    INFO ALL with {} groups, {} running: median {:.0f} ms, slowest of {} {:.0f} ms\n",
      kGroups, kRunning, percentile(times, 0.5), times.size(), std::ranges::max(times));
}

void measure_search() {
  constexpr int kTransactions = 10'000'000;
  SampleTrail trail;
  trail.add_orders(kTransactions, std::string(1000, 'x'));
  trail.sync();
  std::uint64_t size = 0;
  for (const trail::FileNumber number : trail.files()) size += file_size(trail.name().file(number));
  fmt::print("search  {} MB in {} files\n", size / kMegabyte, trail.files().size());

  const std::string home = trail.folder();
  output_of(
      {program("ggsci"), "--home", home, "-c", "CREATE SUBDIRS\nADD REPLICAT r, EXTTRAIL aa"});
  const std::string time = "2030-03-28 19:20:00Z";  // of transaction 7,500,000
  for (const auto& [tool, command, proof] :
       {std::tuple<const char*, std::string, const char*>{"logdump", "open aa scanfortime " + time,
                                                          "id = 7500000"},
        {"logdump", "open aa scanforcsn 0/2300000", "id = 2300000"},
        {"ggsci", "ALTER r, BEGIN " + time, "altered"}}) {
    const Instant began = now();
    // The shell's count takes in that of the child that it has waited for.
    const std::string output = output_of({"/bin/sh", "-c", R"("$@" && cat /proc/$$/io)", "sh",
                                          program(tool), "--home", home, "-c", command});
    if (output.find(proof) == std::string::npos) throw std::runtime_error{output};
    fmt::print("        {:<42} {:.2f} s, read {} MB\n", command, seconds(now() - began),
               std::stoull(output.substr(output.find("rchar: ") + 7)) / kMegabyte);
  }
}

void measure_tools(PostgresServer& source, PostgresServer& target) {
  for (const auto& [name, encrypts] :
       {std::pair{"tpcb", false}, {"tpcb", true}, {"insert", false}}) {
    const Workload& workload = *std::ranges::find(workloads(), name, &Workload::name);
    PostgresPair databases{source, target};
    workload.prepare(databases.source);
    Pipeline pipeline{databases.source,
                      databases.target,
                      {.tables = fmt::format("{}\nLOGALLSUPCOLS\nTABLE public.*;",
                                             encrypts ? "ENCRYPTTRAIL" : "")}};
    pipeline.add();
    const Home& home = pipeline.source_home();
    const std::string start = trail::format_commit_time(wall_clock());
    source.admin().execute(
        fmt::format("ALTER DATABASE {} SET synchronous_commit = off", databases.source.name()));
    workload.write_backlog(databases.source);
    databases.source.execute("VACUUM ANALYZE");
    home.command("ADD MASTERKEY");

    const Instant began = now();
    home.command("START ext");
    wait_until("the extract has caught up",
               [&] { return home.command("SEND ext LOGEND").ends_with("YES\n"); });
    const double extract = seconds(now() - began);
    const Cost count = cost_of(
        {program("logdump"), "--home", home.path(), "-c", "open dirdat/aa count"}, "Insert");
    const Cost reverse =
        cost_of({program("reverse"), "--home", home.path(), "dirdat/aa", "dirdat/zz"}, "Reversed");
    const Cost undo =
        cost_of(home.ggsci_launch("UNDO ext, APPLY, BEGIN " + start).arguments, "Undone");
    fmt::print(
        "tools   {:<7}{:<10} extract {:.2f} s   COUNT {:.2f} s, {:.0f} MB   reverse {:.2f} s, "
        "{:.0f} MB   UNDO {:.1f} s\n",
        name, encrypts ? "encrypted" : "", extract, count.seconds, count.megabytes, reverse.seconds,
        reverse.megabytes, undo.seconds);
  }
}

}  // namespace trailspan::test
