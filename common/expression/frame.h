// All that an expression can see of one change.
#pragma once

#include <span>
#include <string_view>

#include "common/expression/occasion.h"
#include "common/expression/value.h"

namespace trailspan::expression {

struct Frame {
  // One cell per column, or none if the change has no such image. A cell that is not sent here is
  // unknown: whatever one image tells about the other has been filled in.
  std::span<const Cell> before{};
  std::span<const Cell> after{};
  bool reads_before = false;  // which of them a column's bare name means
  std::string_view tokens{};
  const Occasion* occasion = nullptr;
  Scratch scratch{};

  [[nodiscard]] std::span<const Cell> row() const { return reads_before ? before : after; }
};

}  // namespace trailspan::expression
