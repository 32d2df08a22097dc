// Functions that test a value, or choose among several. Only what is chosen is computed.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/expression/functions.h"

namespace trailspan::expression {
namespace {

constexpr std::size_t kAny = Function::Count::kAny;

Type common_type(Type a, Type b) {
  if (a == b || a == Type::null || b == Type::null) return std::max(a, b);
  return std::max(a, b) == Type::number ? Type::number : Type::any;
}

Term null(const Call& /*call*/) {
  return {Type::null, [](Frame& /*frame*/) { return Value{}; }};
}

// Pairs of a test and a result, and perhaps a last result for when no test holds.
struct Branches {
  std::vector<Term> tests{};
  std::vector<Term> results{};  // one more than tests
  Type type = Type::null;

  template <typename CompileTest>
  Branches(const Call& call, std::size_t first, CompileTest compile_test) {
    for (std::size_t i = first; i <= call.size(); i += 2) {
      if (i + 1 < call.size()) tests.push_back(compile_test(i));
      results.push_back(i == call.size() ? null(call)
                                         : call.value(std::min(i + 1, call.size() - 1)));
      type = common_type(type, results.back().type);
    }
  }

  template <typename Holds>
  Value choose(Frame& frame, Holds holds) const {
    for (std::size_t i = 0; i < tests.size(); ++i) {
      Value test = tests[i].evaluate(frame);
      if (!test.has_value()) return test;
      if (holds(test)) return results[i].evaluate(frame);
    }
    return results.back().evaluate(frame);
  }
};

Term first_that_holds(const Call& call) {
  const Branches branches{call, 0, [&](std::size_t i) { return call.number(i); }};
  return {branches.type, [branches](Frame& frame) {
            return branches.choose(frame, [](const Value& test) { return test.holds(); });
          }};
}

Term first_that_equals(const Call& call) {
  const Term subject = call.value(0);
  const Branches branches{call, 1, [&](std::size_t i) { return call.comparable(i, subject); }};
  return {branches.type, [subject, branches](Frame& frame) {
            Value value = subject.evaluate(frame);
            if (!value.has_value()) return value;
            return branches.choose(frame, [&](const Value& test) {
              return std::is_eq(value.compare(test, frame.scratch));
            });
          }};
}

Term one_of(const Call& call) {
  std::vector<Term> operands{call.value(0)};
  for (std::size_t i = 1; i < call.size(); ++i) operands.push_back(call.comparable(i, operands[0]));
  return strict(Type::integer, std::move(operands), [](Values values, Scratch& scratch) {
    return Value::truth(std::ranges::any_of(values.subspan(1), [&](const Value& each) {
      return std::is_eq(values[0].compare(each, scratch));
    }));
  });
}

Term column_test(const Call& call) {
  enum State : std::uint8_t { kPresent, kNull, kMissing, kInvalid };
  std::array<bool, 4> asked{};
  for (std::size_t i = 1; i < call.size(); ++i)
    asked.at(call.choice(i, {"PRESENT", "NULL", "MISSING", "INVALID"})) = true;
  return {Type::integer, [tested = call.value(0), asked](Frame& frame) {
            Value value = tested.evaluate(frame);
            if (!value.is_missing()) return Value::truth(asked[value.is_null() ? kNull : kPresent]);
            // Whether it is NULL is just what cannot be told.
            return asked[kMissing] ? Value::truth(true) : value;
          }};
}

Term column_state(const Call& call) {
  if (call.choice(0, {"NULL", "MISSING"}) == 0) return null(call);
  // The target keeps whatever it has, which the row does not tell.
  call.inputs.is_repeatable = false;
  return {Type::null, [](Frame& /*frame*/) { return Value::missing(); }};
}

// Comparisons deal with these themselves.
Term only_compared(const Call& call) {
  throw call.node.error({.failed = fmt::format("{} is not a value", call.node.text),
                         .remedy = fmt::format("Write column = {}.", call.node.text)});
}

constexpr auto kFunctions = std::to_array<Function>({
    {"@IF", "(condition, then, otherwise)", {3}, first_that_holds, "One of two values."},
    {"@EVAL",
     "(condition, result, ... [, default])",
     {2, kAny},
     first_that_holds,
     "The result of the first condition that holds; else the default, or NULL."},
    {"@CASE",
     "(value, test, result, ... [, default])",
     {3, kAny},
     first_that_equals,
     "The result of the first test that equals the value; else the default, or NULL."},
    {"@VALONEOF",
     "(value, candidate, ...)",
     {2, kAny},
     one_of,
     "Whether the value equals one of the candidates."},
    {"@COLTEST",
     "(column, state, ...)",
     {2, kAny},
     column_test,
     "Whether the column is in one of the states: PRESENT (it has a value), NULL, MISSING (it was "
     "not sent) or INVALID (never)."},
    {"@COLSTAT",
     "(state)",
     {1},
     column_state,
     "NULL, or MISSING, which leaves the target's column as it is."},
    {"@NULL", "", {0}, null, "NULL. `column = @NULL` and `column <> @NULL` test for it."},
    {"@PRESENT",
     "",
     {0},
     only_compared,
     "`column = @PRESENT` holds if the column was sent, even as NULL."},
    {"@ABSENT", "", {0}, only_compared, "`column = @ABSENT` holds if the column was not sent."},
});

}  // namespace

std::span<const Function> choice_functions() { return kFunctions; }

}  // namespace trailspan::expression
