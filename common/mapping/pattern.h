// Table and column names as parameter files and commands spell them.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "common/model/table.h"

namespace trailspan::mapping {

// One part of a name. Unquoted, it matches in any letter case and may hold wildcards.
struct NamePattern {
  std::string text{};
  bool quoted = false;

  [[nodiscard]] bool is_wildcard() const;
  [[nodiscard]] bool matches(std::string_view name) const;
  [[nodiscard]] std::string spelling() const;
};

struct TablePattern {
  NamePattern schema{};
  NamePattern table{};

  [[nodiscard]] bool is_wildcard() const { return schema.is_wildcard() || table.is_wildcard(); }
  // Our own schema never matches.
  [[nodiscard]] bool matches(const TableName& name) const;
  [[nodiscard]] std::string spelling() const;

  static TablePattern everything() { return {{"*"}, {"*"}}; }
  static TablePattern exactly(const TableName& name) {
    return {{name.schema, true}, {name.name, true}};
  }
};

inline constexpr std::string_view kOwnSchema = "trailspan";

// Reads `name` or `database.name`. A group has one database, so that part is dropped.
std::optional<NamePattern> parse_schema_pattern(std::string_view text);
// Reads `schema.table` or `database.schema.table`.
std::optional<TablePattern> parse_table_pattern(std::string_view text);

// Picks what `wanted` means among `names`: the one spelt exactly so, else the lower-case one, else
// the only one that differs in letter case alone. Wildcards mean nothing here.
std::optional<std::size_t> resolve(const NamePattern& wanted, std::span<const std::string> names);

}  // namespace trailspan::mapping
