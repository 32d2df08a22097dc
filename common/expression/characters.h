// UTF-8 text by its characters, so that none is ever cut in two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace trailspan::expression {

inline bool starts_character(char byte) { return (static_cast<unsigned>(byte) & 0xC0U) != 0x80; }

inline std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

// All of it if it has fewer, and none for a count below one.
inline std::string_view first_characters(std::string_view text, std::int64_t count) {
  std::size_t size = 0;
  while (size < text.size() && (!starts_character(text[size]) || count-- > 0)) ++size;
  return text.substr(0, size);
}

}  // namespace trailspan::expression
