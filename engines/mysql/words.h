// MySQL's SQL as words. Whatever session it came from, it is written back in one spelling, in
// which a backslash is only a backslash.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/model/table.h"

namespace trailspan::mysql {

struct Word {
  enum class Kind : std::uint8_t { bare, quoted, literal, sign };

  Kind kind = Kind::sign;
  std::string text{};  // without quotes and escapes
  bool follows_blank = false;

  // A keyword in any letter case, or a sign.
  [[nodiscard]] bool is(std::string_view word) const;
  [[nodiscard]] bool is_name() const { return kind == Kind::bare || kind == Kind::quoted; }
};

struct Quoting {
  bool has_backslashes = false;
  bool double_quotes_names = true;
};

// Without comments, but with what is in those that the server runs.
std::vector<Word> split_words(std::string_view sql, Quoting quoting = {});
std::string spell(std::span<const Word> words);

// Reads words from the front. Past their end there are only empty signs.
class Words {
 public:
  explicit Words(std::span<const Word> words) : rest_{words} {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::span<const Word> rest() const { return rest_; }
  [[nodiscard]] const Word& peek(std::size_t ahead = 0) const;
  // Whether a keyword is anywhere in the rest.
  [[nodiscard]] bool has(std::string_view word) const;

  const Word& next();
  // Takes keywords, given with blanks between them, if they all come next.
  bool accept(std::string_view phrase);
  // `name` or `database.name`.
  TableName table_name(const std::string& usual_database);
  // What is in the parentheses that come next; nothing if none do.
  Words group();
  // One word, or a whole group.
  void skip();
  // Up to the next comma outside parentheses, which is taken too.
  Words item();

 private:
  std::span<const Word> rest_;
};

}  // namespace trailspan::mysql
