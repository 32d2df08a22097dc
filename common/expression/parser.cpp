#include "common/expression/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"

namespace trailspan::expression {
namespace {

using Kind = Piece::Kind;

struct Level {
  std::array<std::string_view, 6> operators{};
  bool is_prefix = false;
};

constexpr auto kLevels = std::to_array<Level>({{{"OR"}},
                                               {{"AND"}},
                                               {{"NOT"}, true},
                                               {{"=", "<>", "<", "<=", ">", ">="}},
                                               {{"+", "-"}},
                                               {{"*", "/", "\\"}},
                                               {{"+", "-"}, true}});

bool is(const Piece& piece, std::string_view keyword) {
  return (piece.kind == Kind::name || piece.kind == Kind::symbol) &&
         equal_ignoring_case(piece.text, keyword);
}

Error too_deep(const Piece& piece) {
  return piece.error(
      {.failed = fmt::format("this expression is more than {} levels deep", kDeepestNesting),
       .remedy = "Simplify it. @VALONEOF and @CASE take lists of any length."});
}

void attach(Node& parent, Node operand) {
  parent.depth = std::max(parent.depth, operand.depth + 1);
  if (parent.depth > kDeepestNesting) throw too_deep(parent);
  parent.operands.push_back(std::move(operand));
}

}  // namespace

const Piece& Parser::peek(std::size_t ahead) const {
  return pieces_.at(std::min(next_ + ahead, pieces_.size() - 1));
}

const Piece& Parser::take() { return at_end() ? peek() : pieces_[next_++]; }

bool Parser::accept(std::string_view keyword) {
  const bool comes = is(peek(), keyword);
  if (comes) take();
  return comes;
}

void Parser::expect(std::string_view keyword) {
  if (!accept(keyword)) throw unexpected(keyword);
}

Error Parser::unexpected(std::string_view what) const {
  const std::string found = at_end() ? "the end of the clause" : peek().spelling();
  return peek().error({.failed = fmt::format("expected {}, not {}", what, found),
                       .remedy = "See docs/functions.md for how expressions are written."});
}

Expression Parser::expression() {
  const std::size_t first = next_;
  Node root = operation(0);
  return {std::move(root), text_since(first), pieces_[first].place};
}

Node Parser::operation(std::size_t level) {
  if (level == kLevels.size()) return operand();
  const Level& here = kLevels.at(level);
  const auto operator_comes = [&] {
    return std::ranges::any_of(here.operators, [&](auto each) { return is(peek(), each); });
  };
  const auto take_operator = [&] {
    const Piece& piece = take();
    return Node{{Kind::symbol, to_upper(piece.text), piece.place}};
  };
  if (here.is_prefix) {
    if (!operator_comes()) return operation(level + 1);
    Node node = take_operator();
    attach(node, nested(level));
    return node;
  }
  Node left = operation(level + 1);
  while (operator_comes()) {
    Node node = take_operator();
    attach(node, std::move(left));
    attach(node, operation(level + 1));
    left = std::move(node);
  }
  return left;
}

Node Parser::operand() {
  if (accept("(")) {
    Node inner = nested(0);
    expect(")");
    return inner;
  }
  if (at_end() || peek().kind == Kind::symbol || is(peek(), "AND") || is(peek(), "OR"))
    throw unexpected("a value");
  Node node{take()};
  if (node.kind != Kind::function) return node;
  node.text = to_upper(node.text);
  if (!accept("(") || accept(")")) return node;
  do {
    attach(node, nested(0));
  } while (accept(","));
  if (!accept(")")) throw unexpected("a comma or )");
  return node;
}

Node Parser::nested(std::size_t level) {
  if (++nesting_ > kDeepestNesting) throw too_deep(peek());
  Node node = operation(level);
  --nesting_;
  return node;
}

std::string Parser::text_since(std::size_t first) const {
  std::string text;
  for (std::size_t i = first; i < next_; ++i) {
    const Piece& piece = pieces_[i];
    const bool clings = i == first || is(pieces_[i - 1], "(") || is(piece, ")") || is(piece, ",") ||
                        (is(piece, "(") && pieces_[i - 1].kind == Kind::function);
    text += (clings ? "" : " ") + piece.spelling();
  }
  return text;
}

}  // namespace trailspan::expression
