#include "common/base/sql_words.h"

#include <algorithm>
#include <cctype>

namespace trailspan {
namespace {

using Kind = SqlWord::Kind;

bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

std::size_t end_of(std::string_view sql, std::string_view closer, std::size_t from) {
  const std::size_t found = sql.find(closer, from);
  return found == std::string_view::npos ? sql.size() : found + closer.size();
}

// A doubled quote stands for one.
std::size_t end_of_quote(std::string_view sql) {
  std::size_t end = 0;
  do {
    end = end_of(sql, sql.substr(0, 1), end + 1);
  } while (end < sql.size() && sql[end] == sql.front());
  return end;
}

std::pair<Kind, std::size_t> first_word(std::string_view sql, SqlQuotes quotes) {
  const char first = sql.front();
  if (first == '\'') return {Kind::literal, end_of_quote(sql)};
  if (first == '"' || (first == '`' && quotes == SqlQuotes::brackets))
    return {Kind::quoted, end_of_quote(sql)};
  if (first == '[' && quotes == SqlQuotes::brackets) return {Kind::quoted, end_of(sql, "]", 1)};
  if (sql.starts_with("--")) return {Kind::other, end_of(sql, "\n", 2)};
  if (sql.starts_with("/*")) return {Kind::other, end_of(sql, "*/", 2)};
  if (first == '$' && quotes == SqlQuotes::dollars && sql.size() > 1 &&
      std::isdigit(static_cast<unsigned char>(sql[1])) == 0) {
    const std::string_view tag = sql.substr(0, end_of(sql, "$", 1));
    return {Kind::other, end_of(sql, tag, tag.size())};
  }
  if (!is_letter(first)) return {Kind::other, 1};
  return {Kind::bare, std::ranges::find_if_not(sql, is_letter) - sql.begin()};
}

}  // namespace

std::string SqlWord::value() const {
  if (kind != Kind::quoted && kind != Kind::literal) return text;
  std::string inner;
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    inner += text[i];
    if (text[i] == text.back()) ++i;
  }
  return inner;
}

std::vector<SqlWord> split_sql(std::string_view sql, SqlQuotes quotes) {
  std::vector<SqlWord> words;
  while (!sql.empty()) {
    const auto [kind, size] = first_word(sql, quotes);
    words.push_back({kind, std::string{sql.substr(0, size)}});
    sql.remove_prefix(size);
  }
  return words;
}

}  // namespace trailspan
