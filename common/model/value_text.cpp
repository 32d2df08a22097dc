#include "common/model/value_text.h"

#include <date/date.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "common/model/dynamic.h"
#include "common/model/record.h"

namespace trailspan {
namespace {

constexpr std::size_t kLongestShown = 80;
constexpr std::int64_t kMicrosecondsPerDay = 86'400'000'000;

std::string decimal_text(ByteReader& in) {
  const int groups = in.fixed<std::int16_t>();
  const int weight = in.fixed<std::int16_t>();
  const auto sign = in.fixed<std::uint16_t>();
  const std::size_t scale = in.fixed<std::uint16_t>();
  if (sign == 0xC000) return "NaN";
  if (sign > 0xC000) return sign == 0xD000 ? "Infinity" : "-Infinity";
  std::string whole = weight < 0 ? "0" : "";
  std::string fraction(4 * static_cast<std::size_t>(std::max(-weight - 1, 0)), '0');
  for (int i = 0; i < std::max(groups, weight + 1); ++i) {
    const int group = i < groups ? in.fixed<std::int16_t>() : 0;
    const fmt::format_int digits{group};
    const std::size_t zeros = whole.empty() ? 0 : 4 - std::min<std::size_t>(digits.size(), 4);
    (i <= weight ? whole : fraction).append(zeros, '0').append(digits.data(), digits.size());
  }
  fraction.resize(scale, '0');
  if (sign != 0) whole.insert(0, 1, '-');
  return scale == 0 ? whole : whole.append(".").append(fraction);
}

std::string time_text(std::uint64_t microseconds) {
  const std::uint64_t seconds = microseconds / 1'000'000;
  std::string text = fmt::format(FMT_COMPILE("{:02}:{:02}:{:02}.{:06}"), seconds / 3600,
                                 seconds / 60 % 60, seconds % 60, microseconds % 1'000'000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// `rest` stands between the date and the era.
std::string date_text(std::int64_t days_since_2000, std::string_view rest) {
  // The calendar repeats every 400 years, which keeps any date within the library's range.
  constexpr std::int64_t kDaysPerCycle = 146'097;
  const date::year_month_day day{date::sys_days{date::year{2000} / 1 / 1} +
                                 date::days{days_since_2000 % kDaysPerCycle}};
  const std::int64_t year = static_cast<int>(day.year()) + 400 * (days_since_2000 / kDaysPerCycle);
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}{}{}"), year > 0 ? year : 1 - year,
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()), rest,
                     year > 0 ? "" : " BC");
}

template <typename Number, typename Spell>
std::string unless_infinite(Number number, Spell spell) {
  if (number == std::numeric_limits<Number>::max()) return "infinity";
  return number == std::numeric_limits<Number>::min() ? "-infinity" : spell(number);
}

std::string moment_text(ByteReader& in, std::string_view zone) {
  return unless_infinite(in.fixed<std::int64_t>(), [&](std::int64_t microseconds) {
    const std::int64_t time =
        (microseconds % kMicrosecondsPerDay + kMicrosecondsPerDay) % kMicrosecondsPerDay;
    return date_text(
        (microseconds - time) / kMicrosecondsPerDay,
        fmt::format(FMT_COMPILE(" {}{}"), time_text(static_cast<std::uint64_t>(time)), zone));
  });
}

// "1 year 2 mons -3 days +04:05:06"
std::string interval_text(ByteReader& in) {
  const auto time = in.fixed<std::int64_t>();
  const auto days = in.fixed<std::int32_t>();
  return unless_infinite(in.fixed<std::int32_t>(), [&](std::int32_t months) {
    std::string text;
    bool after_negative = false;
    const auto sign = [&](bool negative) {
      if (!text.empty()) text += ' ';
      if (negative || after_negative) text += negative ? '-' : '+';
      after_negative = negative;
    };
    for (const auto& [count, unit] :
         {std::pair{months / 12, "year"}, {months % 12, "mon"}, {days, "day"}}) {
      if (count == 0) continue;
      sign(count < 0);
      text += fmt::format("{} {}{}", std::abs(std::int64_t{count}), unit, count == 1 ? "" : "s");
    }
    if (time == 0 && !text.empty()) return text;
    sign(time < 0);
    const auto magnitude = static_cast<std::uint64_t>(time);
    return text + time_text(time < 0 ? -magnitude : magnitude);
  });
}

std::string dynamic_text(std::string_view value) {
  return std::visit(Overloaded{[](std::monostate) { return std::string{}; },
                               [](Blob blob) { return "\\x" + to_hex(blob.bytes); },
                               [](auto other) { return fmt::format("{}", other); }},
                    decode_dynamic(Cell{value}));
}

}  // namespace

std::string to_text(const Column& column, std::string_view value) {
  if (column.encoding == Encoding::text) return std::string{value};
  ByteReader in{value, "a value"};
  switch (column.type) {
    case ValueType::boolean:
      return in.flag() ? "t" : "f";
    case ValueType::int16:
      return std::to_string(in.fixed<std::int16_t>());
    case ValueType::int32:
      return std::to_string(in.fixed<std::int32_t>());
    case ValueType::int64:
      return std::to_string(in.fixed<std::int64_t>());
    case ValueType::float32:
      return fmt::format("{}", std::bit_cast<float>(in.fixed<std::uint32_t>()));
    case ValueType::float64:
      return fmt::format("{}", std::bit_cast<double>(in.fixed<std::uint64_t>()));
    case ValueType::decimal:
      return decimal_text(in);
    case ValueType::date:
      return unless_infinite(in.fixed<std::int32_t>(),
                             [](int days) { return date_text(days, ""); });
    case ValueType::time:
      return time_text(in.fixed<std::uint64_t>());
    case ValueType::timestamp:
      return moment_text(in, "");
    case ValueType::instant:
      return moment_text(in, "+00");
    case ValueType::interval:
      return interval_text(in);
    case ValueType::uuid: {
      std::string text = to_hex(in.raw(16));
      for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-');
      return text;
    }
    case ValueType::dynamic:
      return dynamic_text(value);
    default:
      return "\\x" + to_hex(value);
  }
}

std::string describe(const Column& column, Cell cell) {
  if (!cell.has_value()) return cell.is_null() ? "NULL" : "(not sent)";
  const std::string text = to_text(column, cell.value());
  return text.size() > kLongestShown ? text.substr(0, kLongestShown) + "..." : text;
}

}  // namespace trailspan
