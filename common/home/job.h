// A LOAD, VERIFY or REAPPLY. The manager leaves it in the catalog, and the replicat does it and
// leaves the outcome there, so it outlives a crash of either. A replicat has one at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/mapping/pattern.h"

namespace trailspan {

struct Job {
  // The numbers are stored in the catalog.
  enum class Kind : std::uint8_t { load = 1, verify = 2, reapply = 3 };

  struct Outcome {
    std::vector<std::string> lines{};
    std::vector<std::string> failures{};
  };

  // Whoever asks for `other` may as well wait for this one.
  [[nodiscard]] bool covers(const Job& other) const {
    return kind == other.kind && tables.spelling() == other.tables.spelling() &&
           (may_overwrite || !other.may_overwrite) && (!only_new || other.only_new);
  }

  std::uint64_t id = 0;
  Kind kind = Kind::load;
  mapping::TablePattern tables = mapping::TablePattern::everything();  // on the source
  bool may_overwrite = false;                                          // REPLACE or REPAIR
  bool only_new = false;
  std::optional<Outcome> outcome{};  // once it is done
};

}  // namespace trailspan
