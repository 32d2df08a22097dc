#include "common/expression/scanner.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/expression/characters.h"

namespace trailspan::expression {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_in_name(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         c == '#' || c == '.' || static_cast<unsigned char>(c) >= 0x80;
}

// Each returns how many bytes it has read.
std::size_t read_quoted(std::string_view rest, Piece& piece) {
  const char quote = rest.front();
  piece.kind = quote == '"' ? Piece::Kind::quoted_name : Piece::Kind::literal;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == quote) {
      ++i;  // a doubled quote stands for one
      if (!rest.substr(i).starts_with(quote)) return i;
    }
    piece.text += rest[i];
  }
  throw piece.error({.failed = fmt::format("a {} is not closed", quote),
                     .remedy = "Close it, and put a blank in front of the opening one."});
}

std::size_t read_word(std::string_view rest, Piece& piece) {
  piece.kind = rest.front() == '@' ? Piece::Kind::function : Piece::Kind::name;
  if (is_digit(rest.front()) || rest.front() == '.') piece.kind = Piece::Kind::number;
  const auto signs_exponent = [&](std::size_t i) {
    return piece.kind == Piece::Kind::number && (rest[i] == '-' || rest[i] == '+') &&
           (rest[i - 1] == 'e' || rest[i - 1] == 'E');
  };
  std::size_t size = 1;
  while (size < rest.size() && (is_in_name(rest[size]) || signs_exponent(size))) ++size;
  piece.text = rest.substr(0, size);
  return size;
}

std::size_t read_symbol(std::string_view rest, Piece& piece) {
  piece.kind = Piece::Kind::symbol;
  const std::string_view two = rest.substr(0, 2);
  const bool is_pair = two == "<=" || two == ">=" || two == "<>" || two == "!=";
  piece.text = two == "!=" ? "<>" : rest.substr(0, is_pair ? 2 : 1);
  return piece.text.size();
}

}  // namespace

std::string Piece::spelling() const {
  if (kind == Kind::literal) return quote_text(text);
  return kind == Kind::quoted_name ? quote_name(text) : text;
}

Error Piece::error(Explanation explanation) const {
  Error error{std::move(explanation)};
  error.add_context(place);
  return error;
}

void scan(std::string_view word, const Locate& locate, std::vector<Piece>& pieces) {
  for (std::size_t at = 0; at < word.size();) {
    Piece& piece =
        pieces.emplace_back(Piece{.place = locate(count_characters(word.substr(0, at)))});
    const std::string_view rest = word.substr(at);
    if (rest.front() == '\'' || rest.front() == '"') {
      at += read_quoted(rest, piece);
    } else if (rest.front() == '@' || is_in_name(rest.front())) {
      at += read_word(rest, piece);
    } else {
      at += read_symbol(rest, piece);
    }
  }
}

}  // namespace trailspan::expression
