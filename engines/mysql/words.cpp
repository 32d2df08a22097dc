#include "engines/mysql/words.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "common/base/text.h"

namespace trailspan::mysql {
namespace {

using Kind = Word::Kind;

bool is_letter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

void drop_through(std::string_view& sql, std::string_view closer, std::size_t from) {
  const std::size_t found = sql.find(closer, from);
  sql.remove_prefix(found == std::string_view::npos ? sql.size() : found + closer.size());
}

// The server has already turned the comments that it did not run into plain ones.
bool take_blank(std::string_view& sql, bool& is_in_comment) {
  if (sql.starts_with("/*!") || sql.starts_with("/*M!")) {
    drop_through(sql, "!", 0);
    sql.remove_prefix(std::min(sql.size(), sql.find_first_not_of("0123456789")));
    is_in_comment = true;
  } else if (sql.starts_with("/*")) {
    drop_through(sql, "*/", 2);
  } else if (is_in_comment && sql.starts_with("*/")) {
    sql.remove_prefix(2);
    is_in_comment = false;
  } else if (sql.starts_with('#') || (sql.starts_with("--") && trim(sql.substr(2, 1)).empty())) {
    drop_through(sql, "\n", 0);
  } else if (std::isspace(static_cast<unsigned char>(sql.front())) != 0) {
    sql.remove_prefix(1);
  } else {
    return false;
  }
  return true;
}

std::string unescaped(char c) {
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings{"\0\b\n\r\t\x1a", kLetters.size()};
  if (c == '%' || c == '_') return {'\\', c};
  const std::size_t place = kLetters.find(c);
  return {place == std::string_view::npos ? c : kMeanings[place]};
}

std::string take_quoted(std::string_view& sql, bool has_backslashes) {
  const char quote = sql.front();
  std::string text;
  std::size_t i = 1;
  for (; i < sql.size(); ++i) {
    const bool has_next = i + 1 < sql.size();
    if (sql[i] == '\\' && has_backslashes && has_next) {
      text += unescaped(sql[++i]);
    } else if (sql[i] != quote) {
      text += sql[i];
    } else if (has_next && sql[i + 1] == quote) {
      text += sql[++i];
    } else {
      break;
    }
  }
  sql.remove_prefix(std::min(sql.size(), i + 1));
  return text;
}

Word take_word(std::string_view& sql, Quoting quoting) {
  const char first = sql.front();
  if (first == '`' || (first == '"' && quoting.double_quotes_names))
    return {Kind::quoted, take_quoted(sql, false)};
  if (first == '\'' || first == '"')
    return {Kind::literal, take_quoted(sql, quoting.has_backslashes)};
  const auto size =
      static_cast<std::size_t>(std::ranges::find_if_not(sql, is_letter) - sql.begin());
  Word word{size > 0 ? Kind::bare : Kind::sign,
            std::string{sql.substr(0, std::max<std::size_t>(size, 1))}};
  sql.remove_prefix(word.text.size());
  return word;
}

}  // namespace

bool Word::is(std::string_view word) const {
  return (kind == Kind::bare || kind == Kind::sign) && equal_ignoring_case(text, word);
}

std::vector<Word> split_words(std::string_view sql, Quoting quoting) {
  std::vector<Word> words;
  bool follows_blank = false;
  for (bool is_in_comment = false; !sql.empty();) {
    if (take_blank(sql, is_in_comment)) {
      follows_blank = true;
    } else {
      words.emplace_back(take_word(sql, quoting)).follows_blank =
          std::exchange(follows_blank, false);
    }
  }
  return words;
}

std::string spell(std::span<const Word> words) {
  std::string sql;
  for (const Word& word : words) {
    if (word.follows_blank && !sql.empty()) sql += ' ';
    if (word.kind == Kind::quoted) {
      sql += '`';
      for (const char c : word.text) sql.append(c == '`' ? 2 : 1, c);
      sql += '`';
    } else {
      sql += word.kind == Kind::literal ? quote_text(word.text) : word.text;
    }
  }
  return sql;
}

const Word& Words::peek(std::size_t ahead) const {
  static const Word kNone;
  return ahead < rest_.size() ? rest_[ahead] : kNone;
}

bool Words::has(std::string_view word) const {
  return std::ranges::any_of(rest_, [&](const Word& each) { return each.is(word); });
}

const Word& Words::next() {
  const Word& word = peek();
  if (!empty()) rest_ = rest_.subspan(1);
  return word;
}

bool Words::accept(std::string_view phrase) {
  std::size_t count = 0;
  for (; !phrase.empty(); ++count) {
    if (!peek(count).is(phrase.substr(0, phrase.find(' ')))) return false;
    drop_through(phrase, " ", 0);
  }
  rest_ = rest_.subspan(count);
  return true;
}

TableName Words::table_name(const std::string& usual_database) {
  const std::string& first = next().text;
  return accept(".") ? TableName{first, next().text} : TableName{usual_database, first};
}

Words Words::group() {
  if (!accept("(")) return Words{{}};
  const std::span<const Word> inside = rest_;
  std::size_t size = 0;
  for (int depth = 1; !empty(); ++size) {
    const Word& word = next();
    if (word.is("(")) ++depth;
    if (word.is(")") && --depth == 0) break;
  }
  return Words{inside.first(size)};
}

void Words::skip() { peek().is("(") ? void(group()) : void(next()); }

Words Words::item() {
  const std::span<const Word> all = rest_;
  while (!empty() && !peek().is(",")) skip();
  const Words taken{all.first(all.size() - rest_.size())};
  next();
  return taken;
}

}  // namespace trailspan::mysql
