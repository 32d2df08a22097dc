// How a home is doing, for the status page and the metrics.
//
// Any user of the host may read those, so nothing here holds a row's value or a password.
#pragma once

#include "common/process/statistics.h"
#include "manager/source_alerts.h"
#include "manager/supervisor.h"

namespace trailspan::manager {

struct Overview {
  struct Entry {
    GroupView view{};
    std::string database{};  // that it reads or writes
    std::vector<params::OutputTrail> outputs{};
    std::map<process::Flow, process::Counts> counts{};  // since its process started
    std::optional<std::uint64_t> retained_bytes{};
  };

  std::vector<Entry> groups{};
  std::map<std::string, std::uint64_t> trail_bytes{};  // of those in this home

  static Overview gather(Supervisor& supervisor, SourceAlerts& sources);
};

// A message up to the first place at which it might quote a value or a database's own words.
std::string without_values(std::string_view message);

}  // namespace trailspan::manager
