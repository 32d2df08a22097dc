#include "snapshot/canonical.h"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>
#include <boost/json.hpp>
#include <charconv>
#include <optional>

#include "common/base/text.h"
#include "common/model/value_text.h"

namespace trailspan::snapshot {
namespace {

constexpr std::string_view kDigits = "0123456789";

// "-1.50e3" becomes "-15e2". Only digits are moved, so none is lost.
std::string canonical_number(std::string_view text) {
  const std::string_view sign = text.starts_with('-') ? "-" : "";
  text.remove_prefix(sign.size());
  const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789."));
  int exponent = 0;
  if (end < text.size()) {
    const std::string_view power =
        text.substr(end + (text.substr(end + 1).starts_with('+') ? 2 : 1));
    const bool is_number = end > 0 && (text[end] == 'e' || text[end] == 'E') &&
                           std::from_chars(power.begin(), power.end(), exponent).ptr == power.end();
    if (!is_number)
      return fmt::format("{}{}", sign,
                         equal_ignoring_case(text, "infinity") ? "inf" : to_lower(text));
  }
  std::string digits{text.substr(0, end)};
  std::int64_t shift = exponent;
  if (const std::size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<std::int64_t>(digits.size() - point);
  }
  digits.erase(0, digits.find_first_not_of('0'));
  if (digits.empty()) return end > 0 ? "0" : "";
  const std::size_t kept = digits.find_last_not_of('0') + 1;
  return fmt::format("{}{}e{}", sign, digits.substr(0, kept),
                     shift + static_cast<std::int64_t>(digits.size() - kept));
}

// Takes the pieces of an ISO 8601 date and time off the front of a text.
class MomentReader {
 public:
  explicit MomentReader(std::string_view text) : rest_{text} {}

  // In UTC, with the fraction as it was written but for zeros at its end.
  std::optional<std::string> read() {
    const int year = number(4);
    const int month = skip("-") ? number(2) : 0;
    const date::year_month_day day = date::year{year} / month / (skip("-") ? number(2) : 0);
    std::chrono::seconds time = date::sys_days{day}.time_since_epoch();
    std::string_view fraction;
    if (skip(" T")) time += clock();
    if (skip(".")) fraction = digits(rest_.size());
    skip(" ");
    if (const bool is_east = skip("+"); is_east || skip("-")) time += is_east ? -clock() : clock();
    skip("Z");
    if (!day.ok() || !rest_.empty()) return std::nullopt;
    return fmt::format("{}.{}", time.count(),
                       fraction.substr(0, fraction.find_last_not_of('0') + 1));
  }

 private:
  bool skip(std::string_view any_of) {
    const bool found = !rest_.empty() && any_of.find(rest_.front()) != std::string_view::npos;
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string_view digits(std::size_t most) {
    const std::string_view taken =
        rest_.substr(0, std::min(most, rest_.find_first_not_of(kDigits)));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  int number(std::size_t most) { return static_cast<int>(parse_number(digits(most)).value_or(0)); }

  std::chrono::seconds clock() {
    int seconds = 0;
    for (int part = 0; part < 3; ++part) {
      skip(":");
      seconds = seconds * 60 + number(2);
    }
    return std::chrono::seconds{seconds};
  }

  std::string_view rest_;
};

// A database may drop blanks and reorder keys. Numbers count to a double's precision.
// NOLINTNEXTLINE(misc-no-recursion): the parser has bounded the depth.
std::string canonical_json(const boost::json::value& value) {
  if (value.is_number()) return canonical_number(boost::json::serialize(value));
  std::vector<std::string> parts;
  if (const auto* array = value.if_array()) {
    for (const boost::json::value& each : *array) parts.push_back(canonical_json(each));
    return fmt::format("[{}]", join(parts, ","));
  }
  if (!value.is_object()) return boost::json::serialize(value);
  for (const auto& [key, each] : value.get_object())
    parts.push_back(boost::json::serialize(key) + canonical_json(each));
  std::ranges::sort(parts);
  return fmt::format("{{{}}}", join(parts, ","));
}

std::string respell(std::string text, Form form) {
  switch (form) {
    case Form::padded:
      return text.erase(text.find_last_not_of(' ') + 1);
    case Form::boolean:
      text = to_lower(trim(text));
      if (text == "1" || text == "on" || text.starts_with('t') || text.starts_with('y')) return "t";
      return text == "0" || text == "off" || text.starts_with('f') || text.starts_with('n') ? "f"
                                                                                            : text;
    case Form::number:
      return canonical_number(text);
    case Form::moment:
      return MomentReader{text}.read().value_or(text);
    case Form::time:
      return MomentReader{"1970-01-01 " + text}.read().value_or(text);
    case Form::uuid:
      std::erase_if(text, [](char c) { return c == '-' || c == '{' || c == '}'; });
      return to_lower(text);
    case Form::json: {
      boost::json::error_code malformed;
      const boost::json::value parsed = boost::json::parse(text, malformed);
      return malformed ? text : canonical_json(parsed);
    }
    default:
      return text;
  }
}

}  // namespace

Form form_of(const Column& column) {
  if (is_number(column.type)) return Form::number;
  switch (column.type) {
    case ValueType::boolean:
      return Form::boolean;
    case ValueType::date:
    case ValueType::timestamp:
    case ValueType::instant:
      return Form::moment;
    case ValueType::time:
      return Form::time;
    case ValueType::uuid:
      return Form::uuid;
    default:
      return column.padded ? Form::padded : Form::text;
  }
}

Form common_form(const Column& source, const Column& target, bool same_engine) {
  if (same_engine && source.native_type == target.native_type) return Form::raw;
  if (target.type == ValueType::json) return Form::json;
  if (source.type == ValueType::boolean && is_integer(target.type)) return Form::boolean;
  return form_of(target) != Form::text ? form_of(target) : form_of(source);
}

void append_canonical(std::string& row, const Column& column, Cell cell, Form form) {
  if (form == Form::raw || !cell.has_value()) {
    cell.encode(ByteWriter{row});
  } else {
    Cell{respell(to_text(column, cell.value()), form)}.encode(ByteWriter{row});
  }
}

}  // namespace trailspan::snapshot
