#include "engines/kafka/moments.h"

#include <date/date.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "common/model/value_text.h"

namespace trailspan::kafka {
namespace {

constexpr std::int64_t kSecond = 1'000'000;
constexpr std::int64_t kDay = 86'400 * kSecond;
constexpr std::int64_t kMonth = kDay * 1461 / 48;

class Reader {
 public:
  explicit Reader(std::string_view text) : whole_{text}, rest_{text} {}

  bool skip(std::string_view prefix) {
    const bool has_it = rest_.starts_with(prefix);
    if (has_it) rest_.remove_prefix(prefix.size());
    return has_it;
  }

  std::int64_t number() {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    require(error == std::errc{});
    rest_ = {end, rest_.end()};
    return value;
  }

  // There is no year 0, so 1 BC takes its place.
  std::int64_t year() { return whole_.ends_with(" BC") ? 1 - number() : number(); }

  // The calendar repeats every 400 years, which keeps any date within the library's range.
  std::int64_t days() {
    const std::int64_t years = year();
    const auto part = [&] { return static_cast<int>(-number()); };  // with its dash
    const auto month = date::year{static_cast<int>(years % 400)} / part();
    const date::year_month_day day = month / part();
    require(day.ok());
    return date::sys_days{day}.time_since_epoch().count() + years / 400 * 146'097;
  }

  // What follows the hours.
  std::int64_t minutes() {
    std::int64_t time = skip(":") ? number() * 60 * kSecond : 0;
    if (skip(":")) time += number() * kSecond;
    if (!skip(".")) return time;
    const std::size_t left = rest_.size();
    std::int64_t fraction = number();
    for (std::size_t places = left - rest_.size(); places < 6; ++places) fraction *= 10;
    return time + fraction;
  }

  std::int64_t clock() {
    const std::int64_t hours = number();
    return hours * 3600 * kSecond + minutes();
  }

  // A long double holds any such number exactly, and shows when a sum has outgrown them.
  [[nodiscard]] std::int64_t exactly(long double microseconds) const {
    require(std::abs(microseconds) < static_cast<long double>(kInfinity));
    return static_cast<std::int64_t>(microseconds);
  }

  void require(bool holds) const {
    if (!holds) throw Unfit{fmt::format("'{}'", whole_.substr(0, 80))};
  }
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view whole_;
  std::string_view rest_;
};

}  // namespace

std::int32_t days_of(std::string_view date) {
  if (date.ends_with("infinity")) return date.starts_with('-') ? INT32_MIN : INT32_MAX;
  return static_cast<std::int32_t>(Reader{date}.days());
}

std::int64_t microseconds_of(std::string_view timestamp) {
  if (timestamp.ends_with("infinity"))
    return timestamp.starts_with('-') ? kMinusInfinity : kInfinity;
  Reader in{timestamp};
  const auto midnight = static_cast<long double>(in.days()) * kDay;
  return in.exactly(midnight + static_cast<long double>(in.skip(" ") ? in.clock() : 0));
}

std::int64_t microseconds_of_binary(std::string_view timestamp) {
  constexpr std::int64_t kYear2000 = 10'957 * kDay;
  const auto since_2000 = ByteReader{timestamp, "a value"}.fixed<std::int64_t>();
  if (since_2000 == INT64_MIN) return kMinusInfinity;
  if (since_2000 == INT64_MAX) return kInfinity;
  if (since_2000 >= kInfinity - kYear2000) throw Unfit{"a year past 294,000"};
  return since_2000 + kYear2000;
}

// "1 year 2 mons -3 days +04:05:06"
std::int64_t length_of(std::string_view interval) {
  Reader in{interval};
  long double sum = 0;
  for (; !in.rest().empty(); in.skip("s"), in.skip(" ")) {
    const long double sign = !in.skip("+") && in.skip("-") ? -1 : 1;
    const long double count = sign * static_cast<long double>(in.number());
    if (in.skip(" year")) {
      sum += count * 12 * kMonth;
    } else if (in.skip(" mon")) {
      sum += count * kMonth;
    } else if (in.skip(" day")) {
      sum += count * kDay;
    } else {
      sum += count * 3600 * kSecond + sign * static_cast<long double>(in.minutes());
    }
  }
  return in.exactly(sum);
}

std::string zoned_timestamp(std::string_view instant) {
  if (instant.ends_with("infinity")) return std::string{instant};
  Reader{instant}.days();  // refuses a zero date
  Reader in{instant};
  const std::int64_t year = in.year();
  const std::string_view rest = in.rest();
  in.require(rest.size() > 6 && rest.find("+00") != std::string_view::npos);
  return fmt::format("{}{:0{}}{}T{}Z", year > 9999 ? "+" : "", year, year < 0 ? 5 : 4,
                     rest.substr(0, 6), rest.substr(7, rest.find('+') - 7));
}

std::string zoned_time(std::string_view time) {
  Reader in{time};
  const std::int64_t local = in.clock();
  const std::int64_t sign = !in.skip("+") && in.skip("-") ? -1 : 1;
  std::string bytes;
  ByteWriter{bytes}.fixed((local - sign * in.clock() + kDay) % kDay);
  return to_text({.type = ValueType::time, .encoding = Encoding::binary}, bytes) + "Z";
}

}  // namespace trailspan::kafka
