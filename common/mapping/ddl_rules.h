// What the DDL and DDLERROR statements of one group say.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/mapping/pattern.h"
#include "common/model/ddl.h"

namespace trailspan::mapping {

enum class DdlScope : std::uint8_t { mapped, unmapped, other, all };

// A statement, as a clause sees it.
struct DdlSubject {
  DdlScope scope = DdlScope::mapped;
  DdlAction action = DdlAction::alter;
  std::string type{};
  std::vector<TableName> names{};  // its own, and those of what it belongs to
};

// An INCLUDE or EXCLUDE. Each part that is given must hold.
struct DdlClause {
  bool includes = true;
  DdlScope scope = DdlScope::all;
  std::optional<DdlAction> action{};
  std::string type{};
  std::optional<TablePattern> name{};

  [[nodiscard]] bool matches(const DdlSubject& subject) const;
};

// Some INCLUDE must take it, and no EXCLUDE.
bool includes(std::span<const DdlClause> clauses, const DdlSubject& subject);

struct DdlErrorRule {
  std::vector<std::string> sqlstates{};  // empty for DEFAULT
  bool ignores = false;
  std::vector<DdlClause> clauses{};
};

// The errors that say that an object is not there, or is there already.
std::vector<std::string> missing_object_states();
std::vector<std::string> existing_object_states();

// A rule that names the error comes before a DEFAULT, and among equals the first holds.
bool ignores(std::span<const DdlErrorRule> rules, const std::string& sqlstate,
             const DdlSubject& subject);

}  // namespace trailspan::mapping
