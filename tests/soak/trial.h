// A pipeline between two homes that runs the ledger, and all that can go wrong for it.
#pragma once

#include <functional>
#include <map>
#include <random>

#include "tests/soak/ledger.h"
#include "tests/soak/site.h"
#include "tests/soak/small_disk.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {

class Trial {
 public:
  struct Fault {
    std::string kind;
    std::string victim;
    std::function<void()> inject;
    bool ends_a_process = false;
  };
  // Summed over the five processes and the two homes.
  struct Usage {
    double memory = 0;  // in megabytes, as is the last
    double descriptors = 0;
    double disk = 0;
  };

  Trial(const std::string& source, const std::string& target, unsigned seed, bool has_small_disks);

  // One of each, in a new order.
  std::vector<Fault> deal();
  // Injects it, and waits until changes arrive again. Throws if they do not, or are wrong.
  void survive(const Fault& fault);
  // Of every row.
  void compare();
  Usage usage();

  [[nodiscard]] std::uint64_t audits() const { return ledger_->audits(); }
  std::int64_t transactions() { return read_counter(source_->database()).value(); }
  // What the groups have last said.
  std::string describe();

 private:
  struct Process {
    Home& home;
    std::string name;
    std::string title;
  };

  std::vector<Process> processes();
  void add_process_faults(std::vector<Fault>& faults);
  void fill_disk(const SmallDisk& disk, const std::string& writer);
  void restore_target();
  // Until the source has committed some more.
  void let_time_pass();
  void await_arrival();

  std::mt19937 random_;
  std::unique_ptr<Site> source_;
  std::unique_ptr<Site> target_;
  Pipeline pipeline_;
  Proxy link_{pipeline_.target_home().port()};
  std::array<std::optional<SmallDisk>, 2> disks_;
  std::optional<Ledger> ledger_;
};

}  // namespace trailspan::test
