// What a function or an operator needs to compile one use of itself.
#pragma once

#include <initializer_list>

#include "common/expression/program.h"

namespace trailspan::expression {

// Without a table in the scope, every name is a column of any type, and the term must not be run.
Term compile(const Node& node, const Scope& scope, Inputs& inputs);
void require_number(const Term& term, const Node& node);

struct Call {
  const Node& node;
  const Scope& scope;
  Inputs& inputs;

  [[nodiscard]] std::size_t size() const { return node.operands.size(); }
  [[nodiscard]] const Node& operand(std::size_t i) const { return node.operands.at(i); }

  // Each compiles one operand.
  [[nodiscard]] Term value(std::size_t i) const { return compile(operand(i), scope, inputs); }
  [[nodiscard]] Term number(std::size_t i) const;
  [[nodiscard]] Term comparable(std::size_t i, const Term& with) const;
  // From the given one on.
  [[nodiscard]] std::vector<Term> values(std::size_t first = 0) const;

  // Operands that are fixed when the expression is written. A word may have either kind of quotes.
  [[nodiscard]] const std::string& word(std::size_t i) const;
  // Which of them it is, in any letter case.
  [[nodiscard]] std::size_t choice(std::size_t i, const std::vector<std::string_view>& words) const;
  [[nodiscard]] int constant(std::size_t i, int min, int max) const;

  [[nodiscard]] Term column(std::size_t place) const;
};

Term constant_text(std::string text);

// NULL or missing, if any of the values is. Missing comes first, since it might stand for anything.
const Value* find_absent(std::span<const Value> values);

// A term that has a value only if all of its operands have one. Then `compute` is given them.
template <typename Compute>
Term strict(Type type, std::vector<Term> operands, Compute compute) {
  // No term is entered twice at once, so each can keep its own room.
  std::vector<Value> room(operands.size());
  return {type,
          [operands = std::move(operands), values = std::move(room),
           compute = std::move(compute)](Frame& frame) mutable -> Value {
            for (std::size_t i = 0; i < values.size(); ++i) values[i] = operands[i].evaluate(frame);
            if (const Value* absent = find_absent(values)) return *absent;
            return compute(std::span<const Value>{values}, frame.scratch);
          }};
}
using Values = std::span<const Value>;

}  // namespace trailspan::expression
