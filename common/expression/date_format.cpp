#include "common/expression/date_format.h"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/expression/failure.h"

namespace trailspan::expression {
namespace {

using enum DatePart;
using Field = DateFormat::Field;

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNameSize = 3;
constexpr std::string_view kMonths = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";
constexpr std::string_view kWeekdays = "SUNMONTUEWEDTHUFRISAT";
constexpr std::size_t kFractionDigits = 6;
constexpr std::int64_t kJulianDayOf1970 = 2'440'588;
constexpr Duration kJulianTimeOf1970 = date::days{kJulianDayOf1970} - Duration{12h};
constexpr Timestamp kEarliest = date::sys_days{date::year{1} / 1 / 1};
constexpr Timestamp kPastLatest = date::sys_days{date::year{10'000} / 1 / 1};

// A name comes before any that it starts with.
constexpr auto kFields = std::to_array<Field>({
    {"YYYY", year, 4},
    {"YY", short_year, 2},
    {"CC", century, 2},
    {"MMM", month_name, 3},
    {"MM", month, 2},
    {"DDD", day_of_year, 3},
    {"DD", day, 2},
    {"DOW0", weekday_from_0, 1},
    {"DOW1", weekday_from_1, 1},
    {"DOWA", weekday_name, 3},
    {"HH", hour, 2},
    {"MI", minute, 2},
    {"SS", second, 2},
    {"FFFFFF", fraction, 6},
    {"FFF", fraction, 3},
    {"JTSGMT", julian_time, 0},
    {"JTS", julian_time, 0},
    {"JUL", julian_day, 0},
    {"CDATA", unix_time, 0},
});

bool is_of_day(const Field& field) {
  return field.part != separator && (field.part < hour || field.part > fraction);
}

// Takes one field off the front of the text.
std::optional<std::int64_t> take(const Field& field, std::string_view& text) {
  if (field.part == month_name) {
    const std::size_t place = kMonths.find(to_upper(text.substr(0, kNameSize)));
    if (text.size() < kNameSize || place == std::string_view::npos || place % kNameSize != 0)
      return std::nullopt;
    text.remove_prefix(kNameSize);
    return place / kNameSize + 1;
  }
  const bool is_negative = field.part == unix_time && text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  std::string digits{text.substr(
      0, std::min(text.find_first_not_of(kDigits), field.width > 0 ? field.width : text.size()))};
  text.remove_prefix(digits.size());
  if (field.part == fraction && !digits.empty()) digits.resize(kFractionDigits, '0');
  const auto number = parse_number(digits);
  if (!number || digits.size() < field.width || *number > INT64_MAX) return std::nullopt;
  return static_cast<std::int64_t>(*number) * (is_negative ? -1 : 1);
}

// Whether it is more of a time, in no zone but UTC.
bool may_be_left(std::string_view rest) {
  for (const std::string_view zone : {"+00:00", "+00", "Z"}) {
    if (rest.ends_with(zone)) rest.remove_suffix(zone.size());
  }
  return rest.empty() || (rest.find_first_of(" T:.") == 0 &&
                          rest.find_first_not_of("0123456789:.", 1) == std::string_view::npos);
}

std::int64_t part_of(Timestamp moment, DatePart part) {
  const date::sys_days midnight = date::floor<date::days>(moment);
  const date::year_month_day date{midnight};
  const Duration time = moment - midnight;
  switch (part) {
    case century:
      return static_cast<int>(date.year()) / 100;
    case short_year:
      return static_cast<int>(date.year()) % 100;
    case year:
      return static_cast<int>(date.year());
    case month:
    case month_name:
      return static_cast<unsigned>(date.month());
    case day:
      return static_cast<unsigned>(date.day());
    case day_of_year:
      return (midnight - date::sys_days{date.year() / 1 / 1}).count() + 1;
    case hour:
      return time / 1h;
    case minute:
      return time % 1h / 1min;
    case second:
      return time % 1min / 1s;
    case fraction:
      return (time % 1s).count();
    case julian_day:
      return midnight.time_since_epoch().count() + kJulianDayOf1970;
    case julian_time:
      return (moment.time_since_epoch() + kJulianTimeOf1970).count();
    case unix_time:
      return date::floor<std::chrono::seconds>(moment).time_since_epoch().count();
    default:
      return date::weekday{midnight}.c_encoding() + (part == weekday_from_0 ? 0 : 1);
  }
}

// Nothing unless so many units from the origin lie in the years that we spell.
std::optional<Timestamp> counted_from(Timestamp origin, std::int64_t count, Duration unit) {
  if (count < (kEarliest - origin) / unit || count > (kPastLatest - 1us - origin) / unit)
    return std::nullopt;
  return origin + count * unit;
}

}  // namespace

std::optional<Timestamp> DateParts::midnight() const {
  if (const auto days = get(julian_day))
    return counted_from(Timestamp{} - date::days{kJulianDayOf1970}, *days, 24h);
  const std::int64_t in_century = get(short_year).value_or(0);
  const date::year in{static_cast<int>(
      get(year).value_or(get(century).value_or(in_century < 50 ? 20 : 19) * 100 + in_century))};
  if (const auto days = get(day_of_year)) {
    if (*days < 1 || *days > (in.is_leap() ? 366 : 365)) return std::nullopt;
    return date::sys_days{in / 1 / 1} + date::days{*days - 1};
  }
  const date::year_month_day date =
      in / static_cast<int>(get(month).value_or(get(month_name).value_or(1))) /
      static_cast<int>(get(day).value_or(1));
  if (!date.ok()) return std::nullopt;
  return date::sys_days{date};
}

std::optional<Timestamp> DateParts::moment() const {
  if (const auto count = get(julian_time))
    return counted_from(Timestamp{} - kJulianTimeOf1970, *count, 1us);
  if (const auto count = get(unix_time)) return counted_from({}, *count, 1s);
  const std::optional<Timestamp> start = midnight();
  const auto of = [&](DatePart part) { return get(part).value_or(0); };
  if (!start || *start < kEarliest || of(hour) > 23 || of(minute) > 59 || of(second) > 59)
    return std::nullopt;
  return *start + of(hour) * 1h + of(minute) * 1min + of(second) * 1s + of(fraction) * 1us;
}

DateFormat::DateFormat(std::string_view layout) {
  const std::string upper = to_upper(layout);
  for (std::string_view rest = upper; !rest.empty();) {
    const auto* found = std::ranges::find_if(
        kFields, [&](const Field& each) { return rest.starts_with(each.name); });
    const char first = rest.front();
    if (found == kFields.end() && first >= 'A' && first <= 'Z' && first != 'T' && first != 'Z')
      throw Fault{fmt::format("'{}' starts with no part of a date that is supported", rest)};
    fields_.push_back(found != kFields.end() ? *found : Field{" ", separator, 1, first});
    rest.remove_prefix(fields_.back().name.size());
  }
}

const DateFormat& DateFormat::standard() {
  static const DateFormat kStandard{"YYYY-MM-DD HH:MI:SS.FFFFFF"};
  return kStandard;
}

bool DateFormat::can_read() const {
  return std::ranges::none_of(fields_, [](const Field& field) {
    return field.part >= weekday_from_0 && field.part != separator;
  });
}

std::size_t DateFormat::width() const {
  std::size_t sum = 0;
  for (const Field& field : fields_) {
    if (field.width == 0) return 0;
    sum += field.width;
  }
  return sum;
}

bool DateFormat::read(std::string_view text, DateParts& parts) const {
  for (auto field = fields_.begin(); field != fields_.end(); ++field) {
    if (field->part != separator) {
      const auto value = take(*field, text);
      if (!value) return false;
      parts.set(field->part, *value);
    } else if (text.empty() || text.front() == '+' || text == "Z") {
      return std::none_of(field, fields_.end(), is_of_day) && may_be_left(text);
    } else if (text.front() == field->separator || text.find_first_of(" T:") == 0) {
      text.remove_prefix(1);  // any of these may stand between a date and its time
    } else {
      return false;
    }
  }
  return may_be_left(text);
}

std::string DateFormat::write(Timestamp moment) const {
  std::string text;
  for (const Field& field : fields_) {
    const std::int64_t value = part_of(moment, field.part);
    if (field.part == separator) {
      text += field.separator;
    } else if (field.part == month_name || field.part == weekday_name) {
      const std::string_view names = field.part == month_name ? kMonths : kWeekdays;
      text += names.substr(static_cast<std::size_t>(value - 1) * kNameSize, kNameSize);
    } else if (field.part == fraction) {
      text += fmt::format("{:06}", value).substr(0, field.width);
    } else {
      text += fmt::format("{:0{}}", value, std::max<std::size_t>(field.width, 1));
    }
  }
  return text;
}

}  // namespace trailspan::expression
