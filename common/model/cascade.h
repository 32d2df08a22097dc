// What foreign keys have done to the children of some rows, on a source that logs only the parents.
// A target that holds those children can find them, and do the same.
#pragma once

#include <string>
#include <vector>

#include "common/model/table.h"

namespace trailspan {

struct Cascade {
  enum class Action : std::uint8_t { none = 0, follow = 1, set_null = 2 };  // stored in trails
  // A foreign key.
  struct Link {
    TableName child{};
    std::vector<std::string> columns{};
    TableName parent{};
    std::vector<std::string> parent_columns{};
    Action on_update{};
    Action on_delete{};
    bool is_taken = true;  // its child has passed every process just as it is

    bool operator==(const Link&) const = default;
  };
  // The values that the first link refers to, as encoded rows. A deleted parent has no new ones.
  struct Parent {
    std::string before{};
    std::string after{};
  };

  std::vector<Link> links{};  // the first leads from the parents, and the rest may follow from it
  std::vector<Column> key{};  // the types of the parents' values
  std::vector<Parent> parents{};

  [[nodiscard]] std::string encode() const;
  static Cascade decode(std::string_view bytes);
};

}  // namespace trailspan
