// Warns of what makes a source keep its log, before that fills its disk.
//
// It is the manager that looks, since the worst case is an extract that is stopped, stuck, or
// registered and never added.
#pragma once

#include <mutex>
#include <set>

#include "common/home/catalog.h"
#include "engines/api/source_setup.h"

namespace trailspan::manager {

class SourceAlerts {
 public:
  // A source may be slow to answer, so this is for a thread of its own.
  [[noreturn]] void run();
  // For any thread: the bytes at the last look. The first call for an extract brings a look
  // forward.
  std::optional<std::uint64_t> retained(const GroupName& extract);

 private:
  struct Watched {
    std::filesystem::file_time_type saved{};  // when its parameter file was
    std::optional<params::Settings> settings{};
    Instant last_look = now();
    std::map<std::string, std::uint64_t> warned_at{};  // bytes, by slot
    std::map<std::string, Duration> warned_after{};    // age, by transaction

    std::string last_failure{};
  };

  bool take_wish(const GroupName& extract);
  void note(const GroupName& extract, std::optional<std::uint64_t> bytes);
  void tend(const GroupName& extract, Watched& watched);
  static void warn_of_log(const GroupName& extract, Watched& watched, const Retention& retention);
  static void warn_of_transactions(const GroupName& extract, Watched& watched,
                                   const Retention& retention);

  home::Catalog catalog_;
  std::map<GroupName, Watched> watched_;
  std::mutex mutex_;  // for the rest
  std::map<GroupName, std::optional<std::uint64_t>> retained_;
  std::set<GroupName> awaited_;
};

}  // namespace trailspan::manager
