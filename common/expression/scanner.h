// Splits the words of a parameter file further, since `a>5` is one word there.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace trailspan::expression {

struct Piece {
  enum class Kind : std::uint8_t { number, literal, name, quoted_name, function, symbol, end };

  Kind kind = Kind::end;
  std::string text{};   // without its quotes; a function keeps its @
  std::string place{};  // "dirprm/rep.prm:3:17"

  // As it could have been typed.
  [[nodiscard]] std::string spelling() const;
  [[nodiscard]] Error error(Explanation explanation) const;
};

// Gives the place that lies so many characters into the word.
using Locate = std::function<std::string(std::size_t)>;

void scan(std::string_view word, const Locate& locate, std::vector<Piece>& pieces);

}  // namespace trailspan::expression
