#include "common/params/expression_clauses.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "common/expression/program.h"

namespace trailspan::params {
namespace {

using expression::Parser;
using expression::Piece;
using Use = expression::Program::Use;

Parser open_clause(Cursor& in) {
  std::vector<Piece> pieces;
  for (const Token& token : in.enclosed()) {
    const auto locate = [&](std::size_t characters) {
      Token there = token;
      there.column += characters;
      return in.place(there);
    };
    if (token.kind == TokenKind::literal) {
      pieces.push_back({Piece::Kind::literal, token.text, locate(0)});
    } else {
      expression::scan(token.text, locate, pieces);
    }
  }
  pieces.push_back({.place = in.place(in.previous())});
  return Parser{std::move(pieces)};
}

expression::Expression read_expression(Parser& clause, Use use) {
  expression::Expression read = clause.expression();
  expression::check(read, use);
  return read;
}

// Commas between a clause's entries are optional, as everywhere.
bool has_entry(Parser& clause) {
  while (clause.accept(",")) continue;
  return !clause.at_end();
}

// `may_have_hyphens` is for such as TK-CSN.
void read_assignment(Parser& clause, bool may_have_hyphens, std::vector<mapping::Assignment>& all) {
  const Piece first = clause.peek();
  if (first.kind != Piece::Kind::name && first.kind != Piece::Kind::quoted_name)
    throw clause.unexpected("a name");
  mapping::NamePattern name{clause.take().text, first.kind == Piece::Kind::quoted_name};
  while (may_have_hyphens && clause.accept("-")) name.text += "-" + clause.take().text;
  if (std::ranges::count(all, name.spelling(),
                         [](const auto& each) { return each.name.spelling(); }) > 0) {
    throw first.error(
        {.failed = fmt::format("{} is given twice", name.text), .remedy = "Keep one."});
  }
  clause.expect("=");
  all.push_back({std::move(name), read_expression(clause, Use::value)});
}

// Such as ON UPDATE. Null, and nothing is taken, if something else comes.
bool mapping::Operations::* accept_operation(Parser& clause, std::string_view keyword) {
  using mapping::Operations;
  for (const auto& [word, operation] : {std::pair{"INSERT", &Operations::inserts},
                                        {"UPDATE", &Operations::updates},
                                        {"DELETE", &Operations::deletes}}) {
    if (equal_ignoring_case(clause.peek(1).text, word) && clause.accept(keyword)) {
      clause.take();
      return operation;
    }
  }
  return nullptr;
}

int read_error_number(Parser& clause) {
  const auto number = parse_number(clause.peek().text);
  if (!number || *number == 0 || *number > INT32_MAX) throw clause.unexpected("an error's number");
  clause.take();
  return static_cast<int>(*number);
}

}  // namespace

mapping::ColumnMap read_column_map(Cursor& in) {
  Parser clause = open_clause(in);
  mapping::ColumnMap map;
  if (!has_entry(clause)) throw clause.unexpected("USEDEFAULTS or a column");
  while (has_entry(clause)) {
    if (clause.accept("USEDEFAULTS")) {
      map.uses_defaults = true;
    } else {
      read_assignment(clause, false, map.columns);
    }
  }
  return map;
}

std::vector<mapping::Assignment> read_tokens(Cursor& in) {
  Parser clause = open_clause(in);
  std::vector<mapping::Assignment> tokens;
  do {
    read_assignment(clause, true, tokens);
  } while (has_entry(clause));
  return tokens;
}

mapping::Filter read_filter(Cursor& in) {
  Parser clause = open_clause(in);
  mapping::Filter filter;
  bool names_operations = false;
  while (has_entry(clause)) {
    if (const auto named = accept_operation(clause, "ON")) {
      if (!std::exchange(names_operations, true)) filter.operations = {false, false, false};
      filter.operations.*named = true;
    } else if (const auto ignored = accept_operation(clause, "IGNORE")) {
      filter.operations.*ignored = false;
    } else if (clause.accept("RAISEERROR")) {
      filter.raises = read_error_number(clause);
    } else if (filter.condition.text.empty()) {
      filter.condition = read_expression(clause, Use::condition);
    } else {
      throw clause.unexpected("an operator");
    }
  }
  if (filter.condition.text.empty()) throw clause.unexpected("a condition");
  return filter;
}

}  // namespace trailspan::params
