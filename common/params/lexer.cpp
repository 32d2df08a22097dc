#include "common/params/lexer.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace trailspan::params {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";  // comes with text pasted from web pages
constexpr std::string_view kBlanks = " \t\r\f";
constexpr std::string_view kSymbols = ",();";

bool is_one_of(std::string_view set, char c) { return set.find(c) != std::string_view::npos; }

class LineLexer {
 public:
  LineLexer(std::string_view line, std::size_t number, std::string_view file)
      : rest_{line}, here_{.line = number, .file = std::string{file}} {}

  void run(std::vector<Token>& tokens) {
    const std::size_t first = tokens.size();
    for (skip_blanks(); !at_line_end(rest_); skip_blanks()) {
      if (continues(rest_)) return;
      Token token = next();
      if (tokens.size() == first && equal_ignoring_case(token.text, "COMMENT") &&
          (rest_.empty() || is_one_of(kBlanks, rest_.front())) &&
          (first == 0 || tokens.back().kind == TokenKind::end_of_line)) {
        break;
      }
      tokens.push_back(std::move(token));
    }
    here_.kind = TokenKind::end_of_line;
    tokens.push_back(here_);
  }

 private:
  static bool at_line_end(std::string_view text) { return text.empty() || text.starts_with("--"); }

  static bool continues(std::string_view text) {
    return text.starts_with('&') && at_line_end(trim(text.substr(1)));
  }

  [[nodiscard]] std::size_t blank_at(std::size_t i) const {
    if (rest_.substr(i).starts_with(kNoBreakSpace)) return kNoBreakSpace.size();
    return i < rest_.size() && is_one_of(kBlanks, rest_[i]) ? 1 : 0;
  }

  void skip_blanks() {
    while (const std::size_t size = blank_at(0)) take(size);
  }

  std::string_view take(std::size_t size) {
    if (size > kLongestToken) {
      throw error_at(here_, {.failed = fmt::format("a word is longer than {} bytes", kLongestToken),
                             .remedy = "Check that this is the right text."});
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    const auto starts_character = [](char c) { return (static_cast<unsigned>(c) & 0xC0U) != 0x80; };
    here_.column += static_cast<std::size_t>(std::ranges::count_if(taken, starts_character));
    return taken;
  }

  Token next() {
    Token token = here_;
    if (is_one_of(kSymbols, rest_.front())) {
      token.kind = TokenKind::symbol;
      token.text = take(1);
    } else if (rest_.front() == '\'') {
      token.kind = TokenKind::literal;
      do {  // a doubled quote stands for one
        const std::string_view piece = take(closing_quote(0) + 1);
        token.text += piece.substr(1);
      } while (rest_.starts_with('\''));
      token.text.pop_back();
    } else {
      token.kind = TokenKind::word;
      token.text = take(word_size());
    }
    return token;
  }

  [[nodiscard]] std::size_t closing_quote(std::size_t opening) const {
    const std::size_t closing = rest_.find(rest_[opening], opening + 1);
    if (closing != std::string_view::npos) return closing;
    throw error_at(here_, {.failed = fmt::format("a {} is not closed", rest_[opening]),
                           .remedy = "Close it on the same line."});
  }

  [[nodiscard]] std::size_t word_size() const {
    std::size_t size = 0;
    for (; !word_ends_at(size) && !is_one_of(kSymbols, rest_[size]); ++size) {
      if (rest_.substr(size).starts_with("://")) return url_size(size + 3);
      // An apostrophe is part of a word, except where it opens a value, as in NAME='a b'.
      const bool opens_value = rest_[size] == '\'' && size > 0 && is_one_of("=<>", rest_[size - 1]);
      if (rest_[size] == '"' || opens_value) size = closing_quote(size);
    }
    return size;
  }

  // Before its path a URL may hold any symbol: in a password, or between several hosts.
  [[nodiscard]] std::size_t url_size(std::size_t size) const {
    bool in_path = false;
    for (; !word_ends_at(size); ++size) {
      if (is_one_of(",;", rest_[size]) && (in_path || word_ends_at(size + 1))) break;
      in_path = in_path || rest_[size] == '/';
    }
    return size;
  }

  [[nodiscard]] bool word_ends_at(std::size_t i) const {
    return i == rest_.size() || blank_at(i) > 0 || continues(rest_.substr(i));
  }

  std::string_view rest_;

  Token here_;
};

}  // namespace

bool is(const Token& token, std::string_view keyword) {
  return token.kind != TokenKind::literal && equal_ignoring_case(token.text, keyword);
}

std::string place_of(const Token& token) {
  return fmt::format("{}:{}:{}", token.file, token.line, token.column);
}

Error error_at(const Token& token, Explanation explanation) {
  Error error{std::move(explanation)};
  if (!token.file.empty()) error.add_context(place_of(token));
  return error;
}

std::vector<std::string> file_lines(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  // Where lines end with a carriage return alone, a comment would swallow the rest of the file.
  std::string lines{text};
  if (text.find('\n') == std::string_view::npos) std::ranges::replace(lines, '\r', '\n');
  const std::vector<std::string_view> views = split_lines(lines);
  return {views.begin(), views.end()};
}

std::vector<Token> tokenize(std::string_view text, std::string_view file) {
  if (text.find('\0') != std::string_view::npos) {
    throw error_at({.file = std::string{file}}, {.failed = "this is not UTF-8 text",
                                                 .cause = "it holds zero bytes, as UTF-16 does",
                                                 .remedy = "Save it as UTF-8."});
  }
  std::vector<Token> tokens;
  std::size_t number = 0;
  for (const std::string& line : file_lines(text)) LineLexer{line, ++number, file}.run(tokens);
  tokens.push_back({.kind = TokenKind::end,
                    .line = std::max<std::size_t>(number, 1),
                    .file = std::string{file}});
  return tokens;
}

}  // namespace trailspan::params
