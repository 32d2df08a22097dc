// What COUNT adds up.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "tools/logdump/record_kind.h"

namespace trailspan::logdump {

struct Counts {
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  std::array<std::uint64_t, kKindNames.size()> by_kind{};

  void add(RecordKind kind, std::uint64_t size) {
    ++records;
    bytes += size;
    ++by_kind.at(static_cast<std::size_t>(kind));
  }
};

struct Tally {
  Counts total{};
  std::map<TableName, Counts> tables{};
  std::uint64_t transactions = 0;
  Timestamp oldest = Timestamp::max();  // of the commit times that are known
  Timestamp newest = Timestamp::min();

  void add_transaction(const Begin* begin) {
    ++transactions;
    if (begin == nullptr) return;
    oldest = std::min(oldest, begin->commit_time);
    newest = std::max(newest, begin->commit_time);
  }
  [[nodiscard]] bool has_times() const { return oldest <= newest; }
};

}  // namespace trailspan::logdump
