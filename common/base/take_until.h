#pragma once

#include <algorithm>
#include <string_view>

namespace trailspan {

// Takes what precedes the first of these separators off the front, or all if there is none.
inline std::string_view take_until(std::string_view& text, std::string_view separators) {
  const std::string_view part = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

}  // namespace trailspan
