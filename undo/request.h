// An UNDO, as the manager hands it to the process that does it.
#pragma once

#include "common/params/group_name.h"
#include "undo/reversal.h"

namespace trailspan::undo {

// Answered by any number of `output_line`, and then `done` or a failure.
struct Request {
  GroupName group{};
  Selection selection{};  // without rules
  bool applies = false;

  [[nodiscard]] std::string encode() const;
  static Request decode(ByteReader in);
};

}  // namespace trailspan::undo
