// The versions that the target has for the rows of one batch: when each was last written, and
// where.
//
// Invariant: a row's version is locked after the row itself, as the application's triggers do, and
// written before it. So a local write either is seen here, or makes us yield.
#pragma once

#include "replicat/batch.h"

namespace trailspan::replicat {

// Begin::site as a number, which is how a table of versions holds it.
enum class Site : std::int64_t {};
Site site_number(std::string_view site);

class Versions {
 public:
  struct Entry {
    Version version{};
    std::optional<Site> site{};  // nothing for this one
    bool is_deleted = false;
  };

  // Locks them. The rows are in the terms of the plan's table.
  Versions(const ConflictPlan::VersionTable& table, std::span<const RowChange> rows, Target& target,
           Batch& memory);

  // By a row's place among those.
  [[nodiscard]] const Entry& at(std::size_t row) const { return slots_.at(row).entry; }
  void set(std::size_t row, Entry entry);
  void write();

 private:
  struct Slot {
    std::span<Cell> cells{};
    Entry entry{};
    bool is_stored = false;
    bool is_changed = false;
  };

  [[nodiscard]] std::vector<RowSet> empty_sets() const;
  void write_each();

  const Route& route_;
  Target& target_;
  Batch& memory_;
  std::vector<Slot> slots_;
};

}  // namespace trailspan::replicat
