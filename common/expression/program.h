// An expression, compiled for one table definition.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "common/expression/failure.h"
#include "common/expression/frame.h"
#include "common/expression/parser.h"

namespace trailspan::expression {

// What an expression's names stand for.
struct Scope {
  const Table* table = nullptr;  // outlives the program
  std::function<std::optional<std::size_t>(const Piece& name)> find_column{};
  std::string group{};
};

// What a result depends on.
struct Inputs {
  std::set<std::size_t> columns{};      // by their bare names
  std::set<std::size_t> old_columns{};  // through @BEFORE
  bool is_repeatable = true;            // the row's own values decide it, whenever it is asked
};

// A column, in one of a change's images.
struct ColumnRef {
  std::size_t column = 0;
  std::span<const Cell> Frame::* image = nullptr;  // without one, that of the frame's row

  // NULL if the change has no such image.
  [[nodiscard]] Cell cell(const Frame& frame) const {
    const std::span<const Cell> cells = image != nullptr ? frame.*image : frame.row();
    return cells.empty() ? Cell::null() : cells[column];
  }
};

struct Term {
  Type type = Type::any;
  std::function<Value(Frame&)> evaluate{};
  std::optional<ColumnRef> copies{};  // if it is no more than that
};

// Whatever fails for a row throws an EvaluationError.
class Program {
 public:
  enum class Use : std::uint8_t { value, condition };

  // Throws if a name means nothing, or a type does not fit. The expression outlives the program.
  Program(const Expression& expression, const Scope& scope, Use use = Use::value);

  [[nodiscard]] const Expression& expression() const { return *expression_; }
  [[nodiscard]] const Inputs& inputs() const { return inputs_; }
  [[nodiscard]] const std::optional<ColumnRef>& copies() const { return root_.copies; }
  // Describes the cells that encode() makes.
  [[nodiscard]] Column column() const { return column_for(root_.type); }

  // It lasts until the frame's scratch is cleared. A condition's value is a number.
  Value evaluate(Frame& frame) const;
  void encode(const Value& result, const Frame& frame, ByteWriter row) const;

  // "row (id = 5) of public.orders"
  static std::string describe_row(const Table& table, const Frame& frame);

 private:
  [[nodiscard]] EvaluationError explain(const Fault& fault, const Frame& frame) const;

  const Expression* expression_;
  const Table* table_;
  Inputs inputs_;
  Term root_;
};

// Throws for each mistake that can be found without a table.
void check(const Expression& expression, Program::Use use = Program::Use::value);

}  // namespace trailspan::expression
