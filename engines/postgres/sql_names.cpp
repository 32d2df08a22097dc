#include "engines/postgres/sql_names.h"

#include <map>

#include "common/base/sql_words.h"
#include "common/base/text.h"

namespace trailspan::postgres {
namespace {

// In "a.b.c", only "a.b" is a pair.
bool starts_pair(const std::vector<SqlWord>& words, std::size_t i) {
  return i + 2 < words.size() && words[i].is_name() && words[i + 1].text == "." &&
         words[i + 2].is_name() && (i == 0 || words[i - 1].text != ".");
}

void translate_pairs(std::vector<SqlWord>& words, const NameMap& map) {
  std::map<std::string, std::string> renamed;
  std::vector<std::size_t> qualifiers;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!starts_pair(words, i)) continue;
    const TableName name{words[i].value(), words[i + 2].value()};
    const std::optional<TableName> mapped = map(name);
    if (!mapped) qualifiers.push_back(i);
    if (!mapped || mapped == name) continue;
    if (mapped->name != name.name) renamed[name.name] = mapped->name;
    words[i].text = quote_name(mapped->schema);
    words[i + 2].text = quote_name(mapped->name);
  }
  // A view's columns are qualified by the bare names of its tables.
  for (const std::size_t i : qualifiers) {
    if (const auto found = renamed.find(words[i].value()); found != renamed.end())
      words[i].text = quote_name(found->second);
  }
}

std::string spell(const std::vector<SqlWord>& words) {
  std::string sql;
  for (const SqlWord& word : words) sql += word.text;
  return sql;
}

}  // namespace

std::string translate_names(std::string_view sql, const NameMap& map) {
  std::vector<SqlWord> words = split_sql(sql, SqlQuotes::dollars);
  translate_pairs(words, map);
  // As in nextval('public.tickets'::regclass).
  for (std::size_t i = 0; i + 3 < words.size(); ++i) {
    if (words[i].kind != SqlWord::Kind::literal || words[i + 1].text != ":" ||
        !words[i + 3].text.starts_with("reg"))
      continue;
    std::vector<SqlWord> inner = split_sql(words[i].value(), SqlQuotes::dollars);
    translate_pairs(inner, map);
    words[i].text = quote_text(spell(inner));
  }
  return spell(words);
}

}  // namespace trailspan::postgres
