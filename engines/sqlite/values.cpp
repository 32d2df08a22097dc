#include "engines/sqlite/values.h"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <cmath>

#include "common/base/text.h"
#include "common/model/value_text.h"

namespace trailspan::sqlite {
namespace {

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  return number;
}

// Whether a numeric column would turn the text into a number.
bool looks_numeric(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double ignored = 0;
  return !text.empty() && text.find_first_not_of("0123456789.eE+-") == std::string_view::npos &&
         std::from_chars(text.begin(), text.end(), ignored).ptr == text.end();
}

// The integer or real whose shortest text is this decimal, but for zeros at its end.
std::optional<Dynamic> exact_number(std::string_view decimal) {
  if (decimal.find('.') != std::string_view::npos) {
    decimal = decimal.substr(0, decimal.find_last_not_of('0') + 1);
    if (decimal.ends_with('.')) decimal.remove_suffix(1);
  }
  if (const auto whole = parse<std::int64_t>(decimal); whole && std::to_string(*whole) == decimal)
    return *whole;
  const auto real = parse<double>(decimal);
  if (!real || !std::isfinite(*real)) return std::nullopt;
  std::array<char, 400> digits{};
  const char* const end =
      std::to_chars(digits.begin(), digits.end(), *real, std::chars_format::fixed).ptr;
  if (std::string_view{digits.data(), end} != decimal) return std::nullopt;
  return *real;
}

Dynamic from_model(const Column& source, Cell cell, Affinity affinity, std::string& buffer) {
  if (source.type == ValueType::dynamic || !cell.has_value()) return decode_dynamic(cell);
  if (source.type == ValueType::bytes) {
    if (source.encoding == Encoding::binary) return Blob{cell.value()};
    buffer = from_hex(cell.value().substr(2));
    return Blob{buffer};
  }
  if (source.encoding == Encoding::binary) buffer = to_text(source, cell.value());
  const std::string_view text = source.encoding == Encoding::text ? cell.value() : buffer;
  switch (source.type) {
    case ValueType::boolean:
      return std::int64_t{text == "t" ? 1 : 0};
    case ValueType::int16:
    case ValueType::int32:
    case ValueType::int64:
      return parse<std::int64_t>(text).value();
    case ValueType::float32:
    case ValueType::float64:
      return parse<double>(text).value();
    case ValueType::decimal:
      // As text it keeps every digit.
      if (affinity == Affinity::text || affinity == Affinity::none) return text;
      if (const auto number = exact_number(text)) return *number;
      throw Unfit{fmt::format("the decimal {:.80}", text)};
    default:
      return text;
  }
}

}  // namespace

Dynamic convert(const Column& source, Cell cell, Affinity affinity, std::string& buffer) {
  Dynamic value = from_model(source, cell, affinity, buffer);
  const bool is_numeric = affinity == Affinity::numeric || affinity == Affinity::real;
  if (const auto* text = std::get_if<std::string_view>(&value);
      text != nullptr && is_numeric && looks_numeric(*text)) {
    const auto number = exact_number(*text);
    if (!number || (text->find('.') != std::string_view::npos && text->ends_with('0')))
      throw Unfit{describe(value)};
    value = *number;
  }
  if (const auto* real = std::get_if<double>(&value)) {
    if (std::isnan(*real)) throw Unfit{"NaN"};  // it would be stored as NULL
    // SQLite's own text for it has only 15 digits.
    if (affinity == Affinity::text) return buffer = fmt::format("{}", *real);
  }
  if (const auto* whole = std::get_if<std::int64_t>(&value);
      whole != nullptr && affinity == Affinity::real) {
    const auto real = static_cast<double>(*whole);
    if (real >= 0x1p63 || static_cast<std::int64_t>(real) != *whole) throw Unfit{describe(value)};
  }
  return value;
}

}  // namespace trailspan::sqlite
