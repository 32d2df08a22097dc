// MACRO and INCLUDE, which are dealt with before any parameter is read.
#pragma once

#include "common/base/bytes.h"
#include "common/params/lexer.h"

namespace trailspan::params {

inline constexpr std::size_t kLargestFile = 4 * kMegabyte;

// The tokens of a parameter file, with included files and macros' bodies in their places. Each
// token still tells where it was typed.
std::vector<Token> expand(std::string_view text, const std::string& file);

}  // namespace trailspan::params
