// Functions on dates and times, which are text to an expression.
#include <fmt/core.h>

#include <array>

#include "common/expression/date_format.h"
#include "common/expression/functions.h"

namespace trailspan::expression {
namespace {

DateFormat read_layout(const Call& call, std::size_t i) {
  try {
    DateFormat format{call.word(i)};
    if (i > 0 && !format.can_read()) throw Fault{"a day of the week does not tell a date"};
    return format;
  } catch (const Fault& fault) {
    throw call.operand(i).error({.failed = fmt::format("'{}' is no layout of a date", call.word(i)),
                                 .cause = fault.cause,
                                 .remedy = "See docs/functions.md for its parts."});
  }
}

// Each value is in the format at its place.
Timestamp read_moment(Values values, std::span<const DateFormat> formats, Scratch& scratch) {
  DateParts parts;
  bool fits = true;
  std::string all;
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::string text{values[i].canonical(scratch)};
    // A number has lost its leading zeros.
    if (values[i].is_number() && text.size() < formats[i].width())
      text.insert(0, formats[i].width() - text.size(), '0');
    fits = fits && formats[i].read(text, parts);
    all += (i > 0 ? " " : "") + text;
  }
  if (const auto moment = fits ? parts.moment() : std::nullopt) return *moment;
  throw Fault{fmt::format("'{:.80}' is not a valid date in its layout", all)};
}

Term convert(const Call& call) {
  const DateFormat output = read_layout(call, 0);
  std::vector<DateFormat> formats;
  std::vector<Term> operands;
  for (std::size_t i = 1; i < call.size(); i += 2) {
    formats.push_back(read_layout(call, i));
    operands.push_back(call.value(i + 1));
  }
  return strict(Type::text, std::move(operands),
                [output, formats](Values values, Scratch& scratch) {
                  return Value{scratch.keep(output.write(read_moment(values, formats, scratch)))};
                });
}

Term difference(const Call& call) {
  const Duration unit = call.choice(0, {"DD", "SS"}) == 0 ? Duration{24h} : Duration{1s};
  return strict(Type::integer, call.values(1), [unit](Values values, Scratch& scratch) {
    const auto moment = [&](std::size_t i) {
      return read_moment(values.subspan(i, 1), {&DateFormat::standard(), 1}, scratch);
    };
    return Value{(moment(0) - moment(1)) / unit};
  });
}

Term present(const Call& call) {
  call.inputs.is_repeatable = false;
  return {Type::text, [format = DateFormat{"YYYY-MM-DD HH:MI:SS"}](Frame& frame) {
            return Value{frame.scratch.keep(format.write(wall_clock()))};
          }};
}

constexpr auto kFunctions = std::to_array<Function>({
    {"@DATE",
     "('layout', 'layout', value, ...)",
     {3, Function::Count::kAny, 2},
     convert,
     "A date in the first layout, put together from values that each have the layout before them."},
    {"@DATEDIFF",
     "('unit', date, date)",
     {3},
     difference,
     "The whole days (DD) or seconds (SS) by which the first date is later."},
    {"@DATENOW", "()", {0}, present, "The present time in UTC, as YYYY-MM-DD HH:MI:SS."},
});

}  // namespace

std::span<const Function> date_functions() { return kFunctions; }

}  // namespace trailspan::expression
