// What a load says of itself while it runs, and when it ends.
#pragma once

#include <optional>
#include <string>

#include "common/home/job.h"
#include "replicat/table_states.h"

namespace trailspan::replicat {

class LoadProgress {
 public:
  // Rows, rate and time left, of the tables that are loading.
  std::string describe(const TableStates& states) const;
  void count(std::uint64_t rows);

 private:
  std::optional<Instant> began_;  // when the first rows had arrived
  std::uint64_t rows_ = 0;        // since then
};

// Adds a line or a failure for each table of the job.
void sum_up(const TableStates& states, std::uint64_t job, Job::Outcome& outcome);

std::string nothing_matches(const mapping::TablePattern& tables);

// Empty unless a table's load has failed.
std::string describe_failures(const TableStates& states);

}  // namespace trailspan::replicat
