// Reads a parameter or a command, token by token. Commas are optional everywhere, so it skips
// them. It remembers the keywords that were tried at the current token, which lets a mistake be
// answered with the nearest one.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/time.h"
#include "common/mapping/pattern.h"
#include "common/params/lexer.h"
#include "common/trail/moment.h"
#include "common/trail/name.h"

namespace trailspan::params {

struct Option {
  std::string_view name;
  std::function<void()> read = [] {};
};

struct Range {
  std::uint64_t min = 0;
  std::uint64_t max = 0;
};

class Cursor {
 public:
  // In a file, ${NAME} in a word stands for an environment variable. A command has no `file`.
  explicit Cursor(std::string_view text, const std::string& file = {});

  const Token& peek();
  const Token& take();
  [[nodiscard]] const Token& previous() const { return tokens_[previous_]; }
  // True at the end of the line, and at a semicolon.
  bool at_end();
  // Moves to the next statement of a file; false if there is none.
  bool next_statement();
  // While set, the end of a line does not end the statement.
  void span_lines(bool spanning) { spanning_ = spanning; }

  // Takes a keyword or a symbol, if it comes next.
  bool accept(std::string_view keyword);
  // The same for several words, such as "ADD EXTRACT": all of them or none.
  bool accept_phrase(std::string_view phrase);
  void expect(std::string_view keyword);
  void expect_end();
  // Reads options in any order, for as long as one comes next.
  void options(std::initializer_list<Option> known);
  // Throws if one of these keywords, which other products have and we do not, comes next.
  void refuse(std::initializer_list<std::string_view> keywords);

  // Each takes one value. `what` says what is wanted, as in "a port number".
  std::string text(std::string_view what);
  std::string secret(std::string_view what);
  std::uint64_t number(std::string_view what, Range range);
  Duration duration(Duration unit);
  // A number and its unit, such as 90S, 5M or 1 HOUR.
  Duration duration();
  // A date, and perhaps a time of day and a zone.
  Timestamp time();
  trail::Csn csn();
  trail::Name trail_name();
  mapping::NamePattern name_pattern(std::string_view what);
  mapping::TablePattern table_pattern();
  // What lies between the next parenthesis and its partner, with its commas, over any lines.
  std::vector<Token> enclosed();

  [[nodiscard]] const std::vector<Token>& secrets() const { return secrets_; }
  [[nodiscard]] static std::string place(const Token& token) { return place_of(token); }
  // About the token that was taken last.
  [[nodiscard]] Error error(Explanation explanation) const;
  // About the next token, which is none of the keywords that were tried.
  [[nodiscard]] Error unexpected(std::string_view what);

 private:
  std::string raw_value(std::string_view what);
  [[nodiscard]] std::string shown(const Token& token) const;

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t previous_ = 0;
  bool spanning_ = false;
  std::vector<Token> secrets_;  // what follows one on its line may be part of it
  std::vector<std::string_view> tried_;
};

}  // namespace trailspan::params
