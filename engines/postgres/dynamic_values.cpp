#include "engines/postgres/dynamic_values.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "common/base/text.h"
#include "common/model/record.h"
#include "common/model/value_text.h"

namespace trailspan::postgres {
namespace {

using Text = std::optional<std::string>;

Text number_text(std::string digits, ValueType target) {
  const bool fits = is_number(target) || target == ValueType::text || target == ValueType::json ||
                    (target == ValueType::boolean && (digits == "0" || digits == "1"));
  return fits ? Text{std::move(digits)} : std::nullopt;
}

// No blank, plus sign or leading zero, which a number would lose.
bool is_plain_decimal(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos &&
         (!text.starts_with('0') || text == "0" || text.starts_with("0."));
}

// The server rounds away digits past microseconds before anything could compare them.
bool has_finer_time(std::string_view text) {
  const std::string_view fraction = text.substr(std::min(text.size(), text.find('.')));
  const std::string_view digits = fraction.substr(0, fraction.find_first_not_of("0123456789", 1));
  return digits.size() > 7 && digits.find_last_not_of('0') > 6;
}

bool suits(std::string_view text, ValueType target) {
  if (text.find('\0') != std::string_view::npos) return false;
  if (is_number(target)) return target != ValueType::float64 && is_plain_decimal(text);
  if (target >= ValueType::date && target <= ValueType::interval && has_finer_time(text))
    return false;
  switch (target) {
    case ValueType::date:
    case ValueType::timestamp:
    case ValueType::instant:
      // Not 'now', and not 01/02/03.
      return wildcard_match("????*-?\?-??*", text) ? parse_number(text.substr(0, 4)).has_value()
                                                   : text == "infinity" || text == "-infinity";
    case ValueType::time:
      return wildcard_match("??:??*", text) &&
             text.find_first_not_of("0123456789:.") == std::string_view::npos;
    case ValueType::bytes:
      return false;
    default:
      return true;
  }
}

}  // namespace

std::string dynamic_text(const Dynamic& value, ValueType target) {
  Text text = std::visit(
      Overloaded{
          [](std::monostate) { return Text{}; },
          [&](std::int64_t whole) {
            constexpr std::int64_t kExact = std::int64_t{1} << 53;
            if (target == ValueType::float64 && (whole > kExact || whole < -kExact)) return Text{};
            return number_text(std::to_string(whole), target);
          },
          [&](double real) { return number_text(fmt::format("{}", real), target); },
          [&](std::string_view given) { return suits(given, target) ? Text{given} : std::nullopt; },
          [&](Blob blob) {
            return target == ValueType::bytes ? "\\x" + to_hex(blob.bytes) : Text{};
          }},
      value);
  if (!text) throw Unfit{describe(value)};
  return std::move(*text);
}

}  // namespace trailspan::postgres
