#include "common/expression/call.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "common/expression/functions.h"
#include "common/expression/operators.h"

namespace trailspan::expression {
namespace {

using Kind = Piece::Kind;

bool is_numeric(Type type) { return type == Type::integer || type == Type::number; }

Decimal read_number(const Node& node) {
  std::string cause;
  try {
    if (const auto number = Decimal::parse(node.text)) return *number;
  } catch (const Fault& fault) {
    cause = fault.cause;
  }
  throw node.error({.failed = fmt::format("{:.80} is not a number", node.text),
                    .cause = cause,
                    .remedy = "Put a name that starts with a digit in double quotes."});
}

Term compile_number(const Node& node) {
  const Decimal number = read_number(node);
  const bool is_integer = number.whole() && parse_number(node.text);
  return {is_integer ? Type::integer : Type::number,
          [number](Frame& /*frame*/) { return Value{number}; }};
}

Term compile_name(const Call& call) {
  const Table* const table = call.scope.table;
  if (table == nullptr) return {.copies = ColumnRef{}};
  const auto place = call.scope.find_column(call.node);
  if (!place) {
    throw call.node.error(
        {.failed = fmt::format("{} has no column {}", table->name.text(), call.node.text),
         .remedy = "Correct the name, or put a text in single quotes."});
  }
  return call.column(*place);
}

const Function& find_function(const Node& node) {
  const auto found = std::ranges::find(functions(), node.text, &Function::name);
  if (found != functions().end()) return *found;
  std::vector<std::string_view> names;
  for (const Function& each : functions()) names.push_back(each.name);
  const auto nearest = closest_word(node.text, names);
  throw node.error({.failed = fmt::format("the function {} is not supported", node.text),
                    .remedy = nearest ? fmt::format("Did you mean {}?", *nearest)
                                      : "See docs/functions.md for those that are."});
}

Term compile_function(const Call& call) {
  const Function& function = find_function(call.node);
  const auto [fewest, most, step] = function.operands;
  if (call.size() < fewest || call.size() > most || (call.size() - fewest) % step != 0) {
    throw call.node.error({.failed = fmt::format("{} cannot take {}", function.name,
                                                 counted(call.size(), "argument")),
                           .remedy = fmt::format("Write {}.", function.syntax())});
  }
  return function.compile(call);
}

}  // namespace

Term compile(const Node& node, const Scope& scope, Inputs& inputs) {
  const Call call{node, scope, inputs};
  switch (node.kind) {
    case Kind::number:
      return compile_number(node);
    case Kind::literal:
      return constant_text(node.text);
    case Kind::function:
      return compile_function(call);
    case Kind::symbol:
      return compile_operator(call);
    default:
      return compile_name(call);
  }
}

void require_number(const Term& term, const Node& node) {
  if (term.type != Type::text) return;
  throw node.error({.failed = fmt::format("{} is text, where a number is needed", node.spelling()),
                    .remedy = "Convert it with @NUMSTR, or compare it with something."});
}

Term Call::number(std::size_t i) const {
  Term term = value(i);
  require_number(term, operand(i));
  return term;
}

Term Call::comparable(std::size_t i, const Term& with) const {
  Term term = value(i);
  if ((term.type == Type::text && is_numeric(with.type)) ||
      (with.type == Type::text && is_numeric(term.type))) {
    throw operand(i).error({.failed = "a text cannot be compared with a number",
                            .remedy = "Add or remove quotes, or convert the text with @NUMSTR."});
  }
  return term;
}

std::vector<Term> Call::values(std::size_t first) const {
  std::vector<Term> terms;
  for (std::size_t i = first; i < size(); ++i) terms.push_back(value(i));
  return terms;
}

const std::string& Call::word(std::size_t i) const {
  const Node& given = operand(i);
  if (given.kind != Kind::function && given.kind != Kind::symbol) return given.text;
  throw given.error(
      {.failed = fmt::format("argument {} of {} cannot be computed", i + 1, node.text),
       .remedy = "Write it out, in single quotes."});
}

std::size_t Call::choice(std::size_t i, const std::vector<std::string_view>& words) const {
  const auto found = std::ranges::find(words, to_upper(word(i)));
  if (found != words.end()) return static_cast<std::size_t>(found - words.begin());
  throw operand(i).error({.failed = fmt::format("{} does not support {}", node.text, word(i)),
                          .remedy = fmt::format("Use {}.", fmt::join(words, " or "))});
}

int Call::constant(std::size_t i, int min, int max) const {
  const auto given = operand(i).kind == Kind::number ? parse_number(word(i)) : std::nullopt;
  if (given && std::cmp_greater_equal(*given, min) && std::cmp_less_equal(*given, max))
    return static_cast<int>(*given);
  throw operand(i).error(
      {.failed = fmt::format("argument {} of {} is out of place", i + 1, node.text),
       .remedy = fmt::format("Give a whole number from {} to {}.", min, max)});
}

Term Call::column(std::size_t place) const {
  const Column& column = scope.table->columns[place];
  if (column.withheld) {
    throw node.error({.failed = fmt::format("column {} of {} cannot be used", column.name,
                                            scope.table->name.text()),
                      .cause = "it is generated at the source, which does not log it",
                      .remedy = "Use the columns that it is made of."});
  }
  inputs.columns.insert(place);
  return {type_of(column),
          [&column, place](Frame& frame) {
            return Value::of(column, frame.row()[place], frame.scratch);
          },
          ColumnRef{place}};
}

Term constant_text(std::string text) {
  return {Type::text, [text = std::move(text)](Frame& /*frame*/) { return Value{text}; }};
}

const Value* find_absent(std::span<const Value> values) {
  const Value* null = nullptr;
  for (const Value& value : values) {
    if (value.is_missing()) return &value;
    if (value.is_null()) null = &value;
  }
  return null;
}

}  // namespace trailspan::expression
