// What DDL has done to a source's objects. It is never the application's own text, which means
// nothing outside its session: the source compares each object with what it was before.
//
// There are two ways to follow it. The steps are SQL, for a target of the same engine that trusts
// the source. A table's outlines hold none, and serve any target.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/table.h"

namespace trailspan {

// The numbers are stored in trails.
enum class DdlAction : std::uint8_t { create = 1, alter = 2, drop = 3 };

// Objects' types are SQL's words. These have a meaning of their own.
inline constexpr std::string_view kTableType = "TABLE";
inline constexpr std::string_view kIndexType = "INDEX";
inline constexpr std::string_view kSchemaType = "SCHEMA";

struct DdlStep {
  // What it means if the step fails. The numbers are stored in trails.
  enum class Need : std::uint8_t {
    required = 1,
    if_present = 2,  // what it names may rightly be missing from a target
    optional = 3,
    check = 4,  // optional, and worth another try once no table is being loaded
  };
  // Steps below it use the objects' old names, and those above it the new ones.
  static constexpr std::uint64_t kMove = 100;

  std::string sql{};  // empty if there is no way to carry it over
  Need need = Need::required;
  std::uint64_t order = kMove + 1;
  std::string what{};  // for people, such as "index by_day"
  // Only for what has statements of its own, as an index has. The rest goes with its object.
  std::string type{};
  std::string name{};
  DdlAction action = DdlAction::alter;
};

struct DdlPlace {
  TableName name{};                  // a schema has only the first part, an extension the second
  std::optional<TableName> owner{};  // a partition's root, or a sequence's table
  std::string outline{};             // a table's, encoded
  bool is_taken = true;              // by every process that it has passed
};

struct DdlObject {
  std::string type{};
  std::string arguments{};  // a function's, in parentheses
  std::optional<DdlPlace> before{};
  std::optional<DdlPlace> after{};
  std::vector<DdlStep> steps{};  // all but a change of its name
  // What makes it from nothing, if it has moved and so may be new to a reader.
  std::vector<DdlStep> creation{};
  bool is_rewritten = false;  // its rows have changed in a way that no step repeats
  bool omits_indexes = false;
  // Only its columns are known, from the log, and they may have been so for long.
  bool is_observed = false;

  [[nodiscard]] DdlAction action() const {
    if (!before) return DdlAction::create;
    return after ? DdlAction::alter : DdlAction::drop;
  }
  [[nodiscard]] const DdlPlace& place() const { return after ? *after : before.value(); }
  // "table public.orders"
  [[nodiscard]] std::string title() const;
};

// One statement's work, or one transaction's. Its steps may depend on each other.
struct Ddl {
  std::string engine{};
  std::vector<std::string> schemas{};  // those that the steps name
  std::vector<DdlObject> objects{};

  [[nodiscard]] std::string encode() const;
  static Ddl decode(std::string_view bytes);
};

}  // namespace trailspan
