// Catch2, with the spellings that every test file uses.
#pragma once

#include <fmt/format.h>

#include <catch2/catch.hpp>

namespace trailspan::test {

using Catch::Contains;
using Catch::Matches;
using Catch::StartsWith;

inline std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

}  // namespace trailspan::test
