// What the statements that a table has passed mean for comparing it with its source. It travels
// with the table's place in a snapshot's listing, and each group adds its own part.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace trailspan::mapping {

struct Lineage {
  bool is_shaped = false;  // its rows are not those that the source would hash
  bool is_split = false;   // by @RANGE, so other groups may write the rest of them
  std::string obstacle{};  // why the source's rows do not tell which rows it should have
  std::set<std::string> unrepeatable{};  // the columns whose values they do not tell

  [[nodiscard]] std::string encode() const;
  // No bytes stand for a table that nothing has touched.
  static Lineage decode(std::string_view bytes);
};

}  // namespace trailspan::mapping
