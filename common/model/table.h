// A source table as it was when a change was made, in terms that no engine owns.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace trailspan {

struct TableName {
  std::string schema{};
  std::string name{};

  [[nodiscard]] std::string text() const { return schema + "." + name; }
  auto operator<=>(const TableName&) const = default;
};

// The numbers are stored in trails. docs/trail-format.md gives each type's two encodings.
enum class ValueType : std::uint8_t {
  other = 0,  // has a meaning only in its own engine; always text
  boolean = 1,
  int16 = 2,
  int32 = 3,
  int64 = 4,
  float32 = 5,
  float64 = 6,
  decimal = 7,
  text = 8,
  bytes = 9,
  date = 10,
  time = 11,
  timestamp = 12,  // a wall-clock reading
  instant = 13,    // a moment, the same everywhere
  interval = 14,
  uuid = 15,
  json = 16,
  dynamic = 17,  // each cell says what it holds; always binary
};
inline constexpr ValueType kLastValueType = ValueType::dynamic;

inline bool is_integer(ValueType type) {
  return type >= ValueType::int16 && type <= ValueType::int64;
}
inline bool is_number(ValueType type) {
  return type >= ValueType::int16 && type <= ValueType::decimal;
}

enum class Encoding : std::uint8_t { text = 0, binary = 1 };

struct Column {
  std::string name{};
  std::uint32_t id = 0;  // survives a rename; 0 if the source does not say
  ValueType type = ValueType::other;
  Encoding encoding = Encoding::text;
  std::string native_type{};  // as the source would declare it, such as "numeric(10,2)"
  bool nullable = true;
  bool old_value_logged = false;  // an update or delete tells what it held before
  bool withheld = false;          // computed by the source, and never sent
  bool padded = false;            // blanks at the end of its values mean nothing

  auto operator<=>(const Column&) const = default;
};

// Places in Table::columns.
using ColumnList = std::vector<std::size_t>;

struct ForeignKey {
  ColumnList columns{};
  TableName parent{};
  std::vector<std::string> parent_columns{};
  std::string on_update{};  // SQL's words, such as "CASCADE"
  std::string on_delete{};

  auto operator<=>(const ForeignKey&) const = default;
};

// Never changed once it is handed out: DDL makes a new one. It lives as long as the source or
// trail reader that made it, so its address may stand for it.
struct Table {
  TableName name{};
  std::string engine{};
  std::uint64_t id = 0;  // survives a rename
  std::vector<Column> columns{};
  ColumnList key{};  // empty if nothing tells the rows apart
  std::vector<ForeignKey> foreign_keys{};

  auto operator<=>(const Table&) const = default;
};

template <typename Columns>
std::vector<std::string> names_of(const Columns& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const auto& column : columns) names.push_back(column.name);
  return names;
}

}  // namespace trailspan
