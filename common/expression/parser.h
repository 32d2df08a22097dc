// The grammar of expressions, from the loosest binding to the tightest:
//   OR;  AND;  NOT;  = <> < <= > >=;  + -;  * / \;  a sign;  values, calls and parentheses.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/expression/scanner.h"

namespace trailspan::expression {

// Everything that walks a tree recurses, so its depth is bounded here.
inline constexpr std::size_t kDeepestNesting = 200;

// An operator is a symbol with operands, whether it is spelt + or AND.
struct Node : Piece {
  std::vector<Node> operands{};
  std::size_t depth = 0;
};

struct Expression {
  Node root{};
  std::string text{};
  std::string place{};
};

// Reads a clause that holds expressions among words of its own.
class Parser {
 public:
  // The last piece is of the kind `end`.
  explicit Parser(std::vector<Piece> pieces) : pieces_{std::move(pieces)} {}

  // Only its grammar is checked; see check() for the rest.
  Expression expression();

  [[nodiscard]] const Piece& peek(std::size_t ahead = 0) const;
  const Piece& take();
  [[nodiscard]] bool at_end() const { return peek().kind == Piece::Kind::end; }
  // Takes a keyword or a symbol, if it comes next.
  bool accept(std::string_view keyword);
  void expect(std::string_view keyword);
  [[nodiscard]] Error unexpected(std::string_view what) const;

 private:
  Node operation(std::size_t level);
  Node operand();
  Node nested(std::size_t level);
  [[nodiscard]] std::string text_since(std::size_t first) const;

  std::vector<Piece> pieces_;
  std::size_t next_ = 0;
  std::size_t nesting_ = 0;
};

}  // namespace trailspan::expression
