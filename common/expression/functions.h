// Every function, described once. The compiler and docs/functions.md both follow these tables.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "common/expression/call.h"

namespace trailspan::expression {

struct Function {
  struct Count {
    static constexpr std::size_t kAny = SIZE_MAX;

    std::size_t fewest = 0;
    std::size_t most = fewest;
    std::size_t step = 1;
  };

  std::string_view name;
  std::string_view arguments;
  Count operands;
  Term (*compile)(const Call&);
  std::string_view help;

  [[nodiscard]] std::string syntax() const {
    return std::string{name} + (arguments.empty() ? "" : " ") + std::string{arguments};
  }
};

// Each family has a file, where a function's line stands next to its code.
std::span<const Function> choice_functions();
std::span<const Function> number_functions();
std::span<const Function> text_functions();
std::span<const Function> date_functions();
std::span<const Function> change_functions();

// All of them, in that order.
std::span<const Function> functions();

}  // namespace trailspan::expression
