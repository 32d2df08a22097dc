// What any engine needs to know to create a table for another's rows. It holds no SQL, so it may
// come from another home.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/table.h"

namespace trailspan {

struct Outline {
  struct Details {
    std::uint64_t digits = 0;  // of a decimal; 0 if they have no limit
    std::uint64_t scale = 0;
    std::optional<std::string> default_value{};  // a boolean is 0 or 1
    bool defaults_to_now = false;
    bool is_counter = false;   // it numbers new rows by itself
    bool mixes_bytes = false;  // with other values, so no typed column could hold them all
    // Rows that are older than the column may hold something other than `default_value`.
    bool starts_otherwise = false;
  };
  struct Index {
    bool is_unique = false;
    ColumnList columns{};
  };

  // A column whose cells say what they hold has the type that suits its values here.
  Table table{};
  std::vector<Details> details{};  // one per column
  std::vector<Index> indexes{};
  std::vector<std::string> omitted{};  // what has no place above, such as "trigger audit"

  // Throws unless another engine's columns can hold its rows.
  void require_portable() const;

  [[nodiscard]] std::string encode() const;
  static Outline decode(std::string_view bytes);
};

}  // namespace trailspan
