#include "common/expression/operators.h"

#include <fmt/core.h>

#include <array>
#include <functional>

namespace trailspan::expression {
namespace {

template <typename Operate>
Term arithmetic(const Call& call, Operate operate) {
  // A sign is a sum or a difference with zero.
  const Term zero{Type::integer, [](Frame& /*frame*/) { return Value{Decimal{}}; }};
  std::vector<Term> operands{call.size() == 1 ? zero : call.number(0),
                             call.number(call.size() - 1)};
  const bool stays_whole = call.node.text != "/" && operands[0].type == Type::integer &&
                           operands[1].type == Type::integer;
  return strict(stays_whole ? Type::integer : Type::number, std::move(operands),
                [operate](Values values, Scratch& /*scratch*/) {
                  return Value{operate(values[0].number(), values[1].number())};
                });
}

// `deciding` is the truth that settles it whatever the other side is, even NULL or missing.
Term connective(const Call& call, bool deciding) {
  return {Type::integer,
          [sides = std::array{call.number(0), call.number(1)}, deciding](Frame& frame) {
            std::array<Value, 2> values;
            for (std::size_t i = 0; i < sides.size(); ++i) {
              values[i] = sides[i].evaluate(frame);
              if (values[i].has_value() && values[i].holds() == deciding)
                return Value::truth(deciding);
            }
            const Value* const absent = find_absent(values);
            return absent != nullptr ? *absent : Value::truth(!deciding);
          }};
}

bool is_state(const Node& node) {
  return node.kind == Piece::Kind::function && node.operands.empty() &&
         (node.text == "@NULL" || node.text == "@PRESENT" || node.text == "@ABSENT");
}

// Such as `note <> @NULL`.
Term state_test(const Call& call, std::size_t state) {
  const std::string& name = call.operand(state).text;
  if (call.node.text != "=" && call.node.text != "<>") {
    throw call.node.error(
        {.failed = fmt::format("nothing is more or less than {}", name), .remedy = "Use = or <>."});
  }
  const bool wanted = (call.node.text == "=") != (name == "@PRESENT");
  return {Type::integer,
          [tested = call.value(1 - state), asks_null = name == "@NULL", wanted](Frame& frame) {
            Value value = tested.evaluate(frame);
            if (asks_null && value.is_missing()) return value;
            return Value::truth((asks_null ? value.is_null() : value.is_missing()) == wanted);
          }};
}

Term comparison(const Call& call) {
  if (is_state(call.operand(1))) return state_test(call, 1);
  if (is_state(call.operand(0))) return state_test(call, 0);
  const auto has = [&](char sign) { return call.node.text.find(sign) != std::string::npos; };
  const Term left = call.value(0);
  return strict(
      Type::integer, {left, call.comparable(1, left)},
      [less = has('<'), equal = has('='), more = has('>')](Values values, Scratch& scratch) {
        const std::strong_ordering order = values[0].compare(values[1], scratch);
        if (std::is_eq(order)) return Value::truth(equal);
        return Value::truth(std::is_lt(order) ? less : more);
      });
}

}  // namespace

Term compile_operator(const Call& call) {
  const std::string& sign = call.node.text;
  if (sign == "+") return arithmetic(call, std::plus{});
  if (sign == "-") return arithmetic(call, std::minus{});
  if (sign == "*") return arithmetic(call, std::multiplies{});
  if (sign == "/") return arithmetic(call, std::divides{});
  if (sign == "\\") return arithmetic(call, std::modulus{});
  if (sign == "AND" || sign == "OR") return connective(call, sign == "OR");
  if (sign != "NOT") return comparison(call);
  return strict(Type::integer, {call.number(0)}, [](Values values, Scratch& /*scratch*/) {
    return Value::truth(!values[0].holds());
  });
}

}  // namespace trailspan::expression
