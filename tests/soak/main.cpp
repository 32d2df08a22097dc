// Injects faults into running pipelines. docs/guarantees.md describes the method.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <future>

#include "common/base/command_line.h"
#include "common/base/text.h"
#include "tests/soak/trial.h"

namespace trailspan::test {
namespace {

constexpr Duration kSamplePeriod = 30s;

struct Plan {
  unsigned seed = 0;
  std::uint64_t faults = 0;
  Duration length{};  // of a steady run; zero for one that counts faults
  bool has_small_disks = false;
};

double seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }

class Run {
 public:
  Run(const std::string& pair, const Plan& plan)
      : pair_{pair},
        plan_{plan},
        trial_{pair.substr(0, pair.find(':')), pair.substr(pair.find(':') + 1), plan.seed,
               plan.has_small_disks} {}

  bool passes() {
    try {
      plan_.length > 0s ? run_steadily() : run_faults();
      trial_.compare();
    } catch (const std::exception& failure) {
      fmt::print("{} FAILED after {} faults, at {}: {}\n{}\n", pair_, survived_, last_,
                 failure.what(), trial_.describe());
      return false;
    }
    std::string report =
        fmt::format("{}: {} faults, {} transactions, {} audits, and every row is equal\n", pair_,
                    survived_, trial_.transactions(), trial_.audits());
    for (auto& [kind, times] : times_) {
      std::ranges::sort(times);
      report +=
          fmt::format("  {:<16}{:>5} times, over in {:.1f} s at the median and {:.1f} s at most\n",
                      kind, times.size(), times[times.size() / 2], times.back());
    }
    fmt::print("{}{}", report, growth_);
    return has_held_steady_;
  }

 private:
  void survive_next() {
    while (deck_.empty()) {
      if (survived_ > 0) trial_.compare();
      deck_ = trial_.deal();
      // A new process would hide what the old one has leaked.
      if (plan_.length > 0s) std::erase_if(deck_, std::mem_fn(&Trial::Fault::ends_a_process));
    }
    const Trial::Fault fault = std::move(deck_.back());
    deck_.pop_back();
    last_ = fmt::format("{} of {}", fault.kind, fault.victim);
    const Instant began = now();
    trial_.survive(fault);
    times_[fault.kind].push_back(-seconds(time_until(began)));
    ++survived_;
  }

  void run_faults() {
    while (survived_ < plan_.faults) survive_next();
  }

  // The first quarter is for warming up.
  void run_steadily() {
    std::vector<Trial::Usage> samples;
    for (const Instant end = now() + plan_.length; now() < end;) {
      const Instant next = now() + kSamplePeriod;
      survive_next();
      std::this_thread::sleep_until(next);
      samples.push_back(trial_.usage());
    }
    const std::size_t quarter = samples.size() / 4;
    for (const auto& [name, measure] : {std::pair{"memory, MB", &Trial::Usage::memory},
                                        {"descriptors", &Trial::Usage::descriptors},
                                        {"disk, MB", &Trial::Usage::disk}}) {
      const double early =
          std::ranges::max(std::span{samples}.subspan(quarter, quarter), {}, measure).*measure;
      const double late = std::ranges::max(std::span{samples}.last(quarter), {}, measure).*measure;
      const bool has_grown = late > early * 1.05 + 2;
      has_held_steady_ = has_held_steady_ && !has_grown;
      growth_ += fmt::format("  {:<16}peak {:.1f} in the second quarter, {:.1f} in the last{}\n",
                             name, early, late, has_grown ? ": FAILED" : "");
    }
  }

  std::string pair_;
  Plan plan_;
  Trial trial_;
  std::vector<Trial::Fault> deck_;
  std::uint64_t survived_ = 0;
  std::string last_;
  std::map<std::string, std::vector<double>> times_;
  std::string growth_;
  bool has_held_steady_ = true;
};

int soak(const Arguments& arguments) {
  const auto number = [&](const char* option, std::uint64_t usual) {
    const std::vector<std::string> given = values_of(arguments, option);
    return given.empty() ? usual : std::stoull(given.back());
  };
  Plan plan{static_cast<unsigned>(number("seed", 1)), number("faults", 250),
            std::chrono::minutes{number("minutes", 0)}, SmallDisk::prepare()};
  if (plan.length > 0s && plan.length < 4min) throw Error{{.failed = "--minutes takes 4 or more"}};
  if (!plan.has_small_disks) fmt::print("No disk is filled, since only root can mount one.\n");
  std::vector<std::string> pairs = values_of(arguments, "");
  if (pairs.empty())
    pairs = {"postgres:postgres", "postgres:sqlite", "sqlite:postgres", "sqlite:sqlite",
             "mariadb:mariadb"};

  std::vector<std::future<bool>> runs;
  for (const std::string& pair : pairs) {
    runs.push_back(
        std::async(std::launch::async, [pair, plan] { return Run{pair, plan}.passes(); }));
    ++plan.seed;
  }
  return std::ranges::count(runs, false, [](std::future<bool>& run) { return run.get(); }) == 0 ? 0
                                                                                                : 1;
}

}  // namespace
}  // namespace trailspan::test

int main(int argc, char** argv) {
  std::ignore = std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return trailspan::run_program(
      {"soak",
       "Runs a pipeline for each pair of engines, such as sqlite:postgres, under faults.",
       {{"seed", "N", "for the first pair; each other has the next (default: 1)"},
        {"faults", "N", "for each pair (default: 250)"},
        {"minutes", "N", "run for so long instead, kill nothing, and look for growth"}},
       "[SOURCE:TARGET]..."},
      {argv, argv + argc}, trailspan::test::soak);
}
