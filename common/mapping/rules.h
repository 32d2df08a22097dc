// The TABLE and MAP statements of one group, and what they say about a given table.
#pragma once

#include <string>
#include <vector>

#include "common/mapping/pattern.h"

namespace trailspan::mapping {

// The switches that ask for whole old rows.
struct OldValues {
  bool update_befores = false;
  bool all_columns = false;
  bool whole_updates = false;
  bool whole_deletes = false;

  [[nodiscard]] bool are_wanted() const {
    return update_befores || all_columns || whole_updates || whole_deletes;
  }
};

struct Rule {
  TablePattern source{};
  TablePattern target{};  // MAP only
  std::vector<NamePattern> key_columns{};
  bool truncates = true;
  bool handles_collisions = false;
  bool compares = false;  // see Route; only UNDO sets it
  OldValues old_values{};
  std::string place{};  // "dirprm/rep.prm:3:1"

  // The target's name for one source table: each `*` stands for the source's name.
  [[nodiscard]] TablePattern target_for(const TableName& table) const;
  // What to call it if it has to be created.
  [[nodiscard]] TableName new_target_for(const TableName& table) const;
};

struct Rules {
  std::vector<Rule> included{};
  std::vector<TablePattern> excluded{};
  bool takes_replicated = true;  // what a replicat has written to the source

  [[nodiscard]] bool excludes(const TableName& table) const;
  // Rules that name the table come before wildcards; otherwise they keep the file's order.
  [[nodiscard]] std::vector<const Rule*> matching(const TableName& table) const;
  [[nodiscard]] bool selects(const TableName& table) const { return !matching(table).empty(); }
  [[nodiscard]] bool selects_truncate(const TableName& table) const;

  static Rules of(std::span<const TablePattern> tables);
  static Rules of(std::span<const TableName> tables);
};

}  // namespace trailspan::mapping
