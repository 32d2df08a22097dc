// Cuts SQL into words, so that nothing in a text or a comment is taken for a name or a comma.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trailspan {

struct SqlWord {
  enum class Kind : std::uint8_t { bare, quoted, literal, other };

  Kind kind = Kind::other;
  std::string text{};  // as it stands

  [[nodiscard]] bool is_name() const { return kind == Kind::bare || kind == Kind::quoted; }
  // Without its quotes.
  [[nodiscard]] std::string value() const;
};

// Beside the standard ones: $tag$ for texts, or [] and `` for names.
enum class SqlQuotes : std::uint8_t { dollars, brackets };

// Put together again, the words are the same SQL.
std::vector<SqlWord> split_sql(std::string_view sql, SqlQuotes quotes);

}  // namespace trailspan
