#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/postgres.h"

namespace trailspan::test {

struct Workload {
  // Which link has a round trip of 20 ms. A peer has only one.
  enum class Far : std::uint8_t { none, pump, target };

  std::string name{};
  std::uint64_t changes = 0;
  std::vector<std::string> tables{};
  // What both sides hold at the start.
  std::function<void(PostgresDatabase&)> prepare{};
  // What the contestants have to catch up with.
  std::function<void(PostgresDatabase&)> write_backlog{};
  std::string maps{};  // the replicat's statements; empty for a plain copy
  // For a target that is to reject rows: what makes it do so, and what ends that.
  std::string damage{};
  std::string mend{};
  bool races_plain = false;  // a plain pipeline stands in for the peers
  bool races_pglogical = false;
  Far far = Far::none;
};

const std::vector<Workload>& workloads();
// With a COLMAP and a FILTER on every table. They change nothing, so the copy can still be checked.
Workload mapped_tpcb();
// tpcb and insert, with targets that reject one change in 10,000.
std::vector<Workload> discarding();

// With conflict rules, and a target at which one change in 100 meets a changed row.
Workload conflicting_tpcb();

// The table `events`, and rows for it.
void create_events(Database& database);
std::string insert_events(std::uint64_t first, std::uint64_t last);

}  // namespace trailspan::test
