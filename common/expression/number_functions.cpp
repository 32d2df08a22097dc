// Functions that make a number, or spell one.
#include <fmt/core.h>

#include <array>
#include <utility>

#include "common/expression/functions.h"

namespace trailspan::expression {
namespace {

constexpr int kMostRanges = 1'000'000;

Term compute(const Call& call) { return call.number(0); }

Term round(const Call& call) {
  const int places = call.size() > 1 ? call.constant(1, 0, Decimal::kMostDigits) : 0;
  return strict(Type::number, {call.number(0)}, [places](Values values, Scratch& /*scratch*/) {
    return Value{values[0].number().rounded(places)};
  });
}

Term text_to_number(const Call& call) {
  return strict(Type::number, call.values(),
                [](Values values, Scratch& /*scratch*/) { return Value{values[0].number()}; });
}

Term number_to_text(const Call& call) {
  constexpr auto kLayouts = std::to_array<std::string_view>(
      {"{2}{0}", "{2}{0}{3: <{1}}", "{3: <{1}}{2}{0}", "{2}{3:0<{1}}{0}"});
  const std::size_t layout = call.choice(1, {"LEFT", "LEFTSPACE", "RIGHT", "RIGHTZERO"});
  // All but LEFT pad, and so need a length.
  if (layout > 0 && call.size() < 3) {
    throw call.node.error({.failed = fmt::format("{} needs a length to pad to", call.word(1)),
                           .remedy = "Add it as a third argument."});
  }
  const std::size_t length =
      call.size() > 2 ? static_cast<std::size_t>(call.constant(2, 1, Decimal::kMostDigits))
                      : SIZE_MAX;
  return strict(
      Type::text, {call.number(0)},
      [length, layout = kLayouts.at(layout)](Values values, Scratch& scratch) {
        const std::string text = values[0].number().text();
        if (text.size() > length)
          throw Fault{fmt::format("overflow: {:.80} is longer than {}", text, length)};
        const std::size_t sign = text.starts_with('-') ? 1 : 0;
        return Value{scratch.keep(fmt::format(fmt::runtime(layout), text.substr(sign),
                                              length - text.size(), text.substr(0, sign), ""))};
      });
}

std::vector<Term> key_of(const Call& call) {
  std::vector<Term> columns;
  if (const Table* const table = call.scope.table) {
    for (const std::size_t place : table->key) columns.push_back(call.column(place));
    for (std::size_t i = 0; table->key.empty() && i < table->columns.size(); ++i) {
      if (!table->columns[i].withheld) columns.push_back(call.column(i));
    }
  }
  return columns;
}

// Rows stay in their ranges from release to release, so this hash must never change.
Term range(const Call& call) {
  const int total = call.constant(1, 1, kMostRanges);
  const int wanted = call.constant(0, 1, total);
  return {Type::integer,
          [columns = call.size() > 2 ? call.values(2) : key_of(call), total, wanted](Frame& frame) {
            std::uint64_t hash = 0;
            for (const Term& column : columns) {
              Value value = column.evaluate(frame);
              if (value.is_missing()) return value;
              hash = checksum(value.is_null() ? "" : value.canonical(frame.scratch), hash);
            }
            return Value::truth(std::cmp_equal(hash % static_cast<unsigned>(total) + 1, wanted));
          }};
}

constexpr auto kFunctions = std::to_array<Function>({
    {"@COMPUTE", "(arithmetic)", {1}, compute, "Its argument. Arithmetic works without it too."},
    {"@ROUND",
     "(number [, places])",
     {1, 2},
     round,
     "The number with so many decimal places, or none. Halves go away from zero."},
    {"@NUMSTR", "(text)", {1}, text_to_number, "The number that the text spells."},
    {"@STRNUM",
     "(number, layout [, length])",
     {2, 3},
     number_to_text,
     "The number as text: LEFT as it is, or padded to the length by LEFTSPACE (blanks behind), "
     "RIGHT (blanks in front) or RIGHTZERO."},
    {"@RANGE",
     "(range, total [, column, ...])",
     {2, Function::Count::kAny},
     range,
     "Whether the row lies in that range, of so many, by a hash of the columns or of its key. "
     "Equal "
     "values hash alike on every engine."},
});

}  // namespace

std::span<const Function> number_functions() { return kFunctions; }

}  // namespace trailspan::expression
