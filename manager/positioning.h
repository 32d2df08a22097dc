// Where ADD, ALTER and START put a group. A place that it could not start from is refused here.
#pragma once

#include "manager/command.h"

namespace trailspan::manager {

// As typed.
struct Placement {
  bool is_now = false;
  std::optional<trail::Moment> moment{};
  std::optional<trail::FileNumber> file{};
  std::optional<std::uint64_t> offset{};

  // Reads one of its options, if one comes next.
  bool accept(params::Cursor& in);
  [[nodiscard]] bool is_exact() const { return moment || file || offset; }
  [[nodiscard]] bool is_given() const { return is_now || is_exact(); }
};

// Each changes `group`, and the caller stores it. An extract is registered if need be.
void place(const Command& command, Group& group, const Placement& placement);
void skip_to(const Command& command, Group& group, const trail::Bound& bound);

}  // namespace trailspan::manager
