#include "engines/mysql/scratch.h"

#include <fmt/format.h>

#include "engines/mysql/definition.h"

namespace trailspan::mysql {

Scratch::Scratch(Connection& connection, std::string name, const std::string& collation)
    : connection_{connection}, name_{std::move(name)} {
  connection_.execute(
      fmt::format("DROP DATABASE IF EXISTS {0}; CREATE DATABASE {0} COLLATE {1}; USE {0}", name_,
                  quote_name(collation)));
}

Scratch::~Scratch() {
  try {
    connection_.execute("DROP DATABASE " + name_);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next one drops it.
  }
}

std::string Scratch::name_of(const std::string& table) const { return quote_table({name_, table}); }

// Not strictly, since labels that the server hides may have come to look alike.
void Scratch::add(const std::string& table, const std::string& body) {
  connection_.execute(
      fmt::format("SET sql_mode = 'ANSI_QUOTES'; "
                  "CREATE TABLE {} {}",
                  name_of(table), body));
}

void Scratch::run(std::string_view sql, std::uint64_t sql_mode) {
  connection_.execute(fmt::format("SET sql_mode = {}", sql_mode));
  connection_.execute(redirect_references(sql, connection_.database(), name_));
}

std::string Scratch::body(const std::string& table) {
  connection_.reset_sql_mode();
  return read_table_body(connection_, {name_, table}).value();
}

std::string redirect_references(std::string_view sql, const std::string& from,
                                const std::string& to) {
  const std::vector<Word> words = split_words(sql);
  std::vector<Word> result;
  for (Words in{words}; !in.empty();) {
    if (!result.emplace_back(in.next()).is("REFERENCES")) continue;
    const TableName parent = in.table_name("");
    result.push_back({Word::Kind::quoted,
                      parent.schema == from || parent.schema.empty() ? to : parent.schema, true});
    result.push_back({Word::Kind::sign, "."});
    result.push_back({Word::Kind::quoted, parent.name});
  }
  return spell(result);
}

}  // namespace trailspan::mysql
