#include "tests/soak/trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "common/base/bytes.h"

namespace trailspan::test {
namespace {

constexpr Duration kLongestRecovery = 3min;
// A backup of the target is restored within seconds, and its part of the trail must still be there.
constexpr const char* kManager =
    "AUTORESTART ER *, RETRIES 1000000, WAITSECONDS 0\n"
    "PURGEOLDEXTRACTS ./dirdat/*, MINKEEPMINUTES 1";

std::size_t count_files(const Path& folder) { return disk().list(folder).size(); }

// But for the copy of a SQLite source, which is as large as that.
double megabytes_in(const Path& home) {
  std::uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator{home}) {
    std::error_code no_file;
    const std::uintmax_t size = entry.file_size(no_file);
    if (!no_file && entry.path().extension() != ".shadow") bytes += size;
  }
  return static_cast<double>(bytes) / kMegabyte;
}

}  // namespace

Trial::Trial(const std::string& source, const std::string& target, unsigned seed,
             bool has_small_disks)
    : random_{seed},
      source_{make_site(source)},
      target_{make_site(target)},
      pipeline_{source_->database(),
                target_->database(),
                {.two_homes = true,
                 .manager = kManager,
                 .link = ", TIMEOUT 3",
                 .source_url = source_->url(),
                 .target_url = target_->url(),
                 .megabytes = 1}} {
  if (has_small_disks) {
    disks_[0].emplace(pipeline_.source_home().path() / "dirdat");
    disks_[1].emplace(pipeline_.target_home().path() / "dirdat");
  }
  create_ledger(source_->database());
  create_ledger(target_->database());
  pipeline_.options().pump_port = link_.port();
  pipeline_.start();
  ledger_.emplace(source_->database(), target_->database(), seed);
  await_arrival();
}

std::vector<Trial::Process> Trial::processes() {
  Home& near = pipeline_.source_home();
  Home& far = pipeline_.target_home();
  return {{near, "MGR", "the sending manager"},
          {near, "EXT", "extract"},
          {near, "PMP", "pump"},
          {far, "MGR", "the receiving manager"},
          {far, "REP", "replicat"}};
}

void Trial::add_process_faults(std::vector<Fault>& faults) {
  for (const Process& process : processes()) {
    const auto kill_it = [this, process] {
      process.home.kill(process.name);
      if (process.name != "MGR") return;
      let_time_pass();
      process.home.command("START MANAGER");  // as systemd would
    };
    const auto freeze = [this, process] {
      const pid_t id = process.home.process_id(process.name);
      if (id <= 0) throw std::runtime_error{process.title + " is not running"};
      kill(id, SIGSTOP);
      let_time_pass();
      kill(id, SIGCONT);
    };
    faults.insert(faults.end(), 2, {"kill -9", process.title, kill_it, true});
    faults.push_back({"SIGSTOP", process.title, freeze});
  }
}

std::vector<Trial::Fault> Trial::deal() {
  std::vector<Fault> faults{{"database crash", "the source", [this] { source_->crash(); }},
                            {"database crash", "the target", [this] { target_->crash(); }},
                            {"restored backup", "the target", [this] { restore_target(); }, true}};
  add_process_faults(faults);
  for (const auto& [link, title] : {std::pair{source_->link(), "the source's link"},
                                    {&link_, "the pump's link"},
                                    {target_->link(), "the target's link"}}) {
    if (link == nullptr) continue;
    faults.push_back({"cut link", title, [cut = link] { cut->cut(); }});
    faults.push_back({"stalled link", title, [stalled = link] { stalled->stall(); }});
  }
  for (const auto& [disk, writer] : {std::pair{&disks_.front(), "EXT"}, {&disks_.back(), "PMP"}}) {
    if (!disk->has_value()) continue;
    faults.push_back({"full disk", fmt::format("the trail of {}", writer),
                      [this, full = &**disk, name = writer] { fill_disk(*full, name); }});
  }
  std::ranges::shuffle(faults, random_);
  return faults;
}

// Purging may make room meanwhile.
void Trial::fill_disk(const SmallDisk& disk, const std::string& writer) {
  const auto complaints = [&] { return pipeline_.source_home().command("INFO " + writer); };
  wait_until(writer + " finds the disk full", [&] {
    disk.fill();
    return complaints().find("No space left") != std::string::npos;
  });
  disk.make_room();
}

// With a database file, nothing tells the replicat to look again, and it stops.
void Trial::restore_target() {
  target_->back_up();
  await_arrival();
  const bool is_live = target_->link() != nullptr;
  if (!is_live) pipeline_.target_home().command("STOP rep");
  target_->restore();
  if (!is_live) pipeline_.target_home().command("START rep");
}

void Trial::let_time_pass() {
  const std::int64_t goal = transactions() + 1 + static_cast<std::int64_t>(random_() % 20);
  wait_until("the source has been written to",
             [&] { return read_counter(source_->database()) >= goal; });
}

// Of transactions that began after the call, so that every stage has been at work since.
void Trial::await_arrival() {
  const std::int64_t goal = transactions() + 2;
  wait_until(
      "changes arrive again",
      [&] {
        ledger_->check();
        return read_counter(target_->database()) >= goal;
      },
      kLongestRecovery);
}

void Trial::survive(const Fault& fault) {
  fault.inject();
  await_arrival();
}

void Trial::compare() {
  const auto pause = ledger_->pause();
  if (const std::string found = pipeline_.difference(kLedgerTables); found != kEqual)
    throw std::runtime_error{found};
  const std::string counts =
      target_->database().value("SELECT count(*), count(DISTINCT n) FROM journal");
  if (counts != fmt::format("{0}|{0}", transactions()))
    throw std::runtime_error{"the journal's counts are " + counts};
  ledger_->check();
}

Trial::Usage Trial::usage() {
  Usage usage{.disk = megabytes_in(pipeline_.source_home().path()) +
                      megabytes_in(pipeline_.target_home().path())};
  for (const Process& process : processes()) {
    const pid_t id = process.home.process_id(process.name);
    usage.memory += megabytes(id, "VmRSS");
    usage.descriptors += static_cast<double>(count_files(fmt::format("/proc/{}/fd", id)));
  }
  return usage;
}

std::string Trial::describe() {
  std::string text;
  for (const Home* home : {&pipeline_.source_home(), &pipeline_.target_home()}) {
    const std::string log = home->event_log();
    text += home->ggsci("INFO *").output +
            log.substr(log.size() - std::min<std::size_t>(log.size(), 2000));
  }
  return text;
}

}  // namespace trailspan::test
