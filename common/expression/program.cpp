#include "common/expression/program.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "common/expression/call.h"
#include "common/model/value_text.h"

namespace trailspan::expression {
namespace {

constexpr std::size_t kMostColumnsShown = 8;

}  // namespace

Program::Program(const Expression& expression, const Scope& scope, Use use)
    : expression_{&expression},
      table_{scope.table},
      root_{compile(expression.root, scope, inputs_)} {
  if (use == Use::value) return;
  require_number(root_, expression.root);
  if (root_.type != Type::integer) {
    root_.evaluate = [inner = std::move(root_.evaluate)](Frame& frame) {
      const Value value = inner(frame);
      return value.has_value() ? Value{value.number()} : value;
    };
  }
}

Value Program::evaluate(Frame& frame) const {
  try {
    return root_.evaluate(frame);
  } catch (const Fault& fault) {
    throw explain(fault, frame);
  }
}

void Program::encode(const Value& result, const Frame& frame, ByteWriter row) const {
  try {
    result.encode(root_.type, row);
  } catch (const Fault& fault) {
    throw explain(fault, frame);
  }
}

std::string Program::describe_row(const Table& table, const Frame& frame) {
  const std::size_t count = table.key.empty() ? table.columns.size() : table.key.size();
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < std::min(count, kMostColumnsShown); ++i) {
    const std::size_t place = table.key.empty() ? i : table.key[i];
    const Column& column = table.columns[place];
    parts.push_back(column.name + " = " + describe(column, frame.row()[place]));
  }
  return fmt::format("row ({}) of {}", join(parts, ", "), table.name.text());
}

EvaluationError Program::explain(const Fault& fault, const Frame& frame) const {
  return EvaluationError{
      {.failed =
           fmt::format("cannot compute {} for {}", expression_->text, describe_row(*table_, frame)),
       .cause = fault.cause,
       .remedy = fmt::format("Change the expression at {} to allow for such a row.",
                             expression_->place)}};
}

void check(const Expression& expression, Program::Use use) {
  [[maybe_unused]] const Program trial{expression, {}, use};
}

}  // namespace trailspan::expression
