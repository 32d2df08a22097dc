// What COMPARECOLS and RESOLVECONFLICT say.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "common/mapping/pattern.h"

namespace trailspan::mapping {

// Whose old values count, beside the key's.
struct OldColumns {
  enum class Choice : std::uint8_t { listed, modified, unlisted };

  Choice choice = Choice::unlisted;
  std::vector<NamePattern> list{};
};

struct ComparedColumns {
  OldColumns on_update{};
  OldColumns on_delete{};
};

enum class Conflict : std::uint8_t {
  insert_row_exists,
  update_row_exists,
  update_row_missing,
  delete_row_exists,
  delete_row_missing,
};
// In that order.
inline constexpr auto kConflictNames =
    std::to_array<std::string_view>({"INSERTROWEXISTS", "UPDATEROWEXISTS", "UPDATEROWMISSING",
                                     "DELETEROWEXISTS", "DELETEROWMISSING"});

enum class Resolution : std::uint8_t {
  overwrite,
  ignore,
  discard,
  use_max,
  use_min,
  use_max_eq,
  use_min_eq,
  use_delta
};
// In that order.
inline constexpr auto kResolutionNames = std::to_array<std::string_view>(
    {"OVERWRITE", "IGNORE", "DISCARD", "USEMAX", "USEMIN", "USEMAXEQ", "USEMINEQ", "USEDELTA"});

struct ColumnGroup {
  Resolution resolution = Resolution::overwrite;
  std::optional<NamePattern> judge{};  // the column whose values decide
  std::vector<NamePattern> columns{};  // empty for all that no other group has
};

struct ConflictRules {
  std::optional<ComparedColumns> compared{};
  std::map<Conflict, std::vector<ColumnGroup>> resolutions{};
  bool is_two_way = false;

  [[nodiscard]] bool are_written() const { return compared || !resolutions.empty(); }
  [[nodiscard]] bool are_given() const { return is_two_way || are_written(); }
  // The last writer wins, unless the MAP has rules of its own.
  [[nodiscard]] bool go_by_version() const { return is_two_way && !are_written(); }
};

}  // namespace trailspan::mapping
