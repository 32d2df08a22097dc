// Splits a parameter file or a command into tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"

namespace trailspan::params {

enum class TokenKind : std::uint8_t {
  word,     // keeps its double quotes, which matter in a name
  literal,  // was in single quotes
  symbol,   // one of , ( ) ;
  end_of_line,
  end,
};

struct Token {
  TokenKind kind = TokenKind::end;
  std::string text{};
  std::size_t line = 1;
  std::size_t column = 1;
  std::string file{};  // empty in a command, which needs no place
};

inline constexpr std::size_t kLongestToken = 4096;

// Whether it is this keyword or symbol.
bool is(const Token& token, std::string_view keyword);
// "file:line:column"
std::string place_of(const Token& token);
Error error_at(const Token& token, Explanation explanation);

// Without a byte order mark, and whichever way the lines end.
std::vector<std::string> file_lines(std::string_view text);

// Drops comments and joins lines that end with `&`. The last token is always `end`.
std::vector<Token> tokenize(std::string_view text, std::string_view file);

}  // namespace trailspan::params
