#include "common/expression/decimal.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <charconv>

#include "common/base/text.h"
#include "common/expression/failure.h"

namespace trailspan::expression {
namespace {

using Integer = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                              boost::multiprecision::et_off>;

Fault overflow() {
  return {fmt::format("overflow: a number has more than {} digits", Decimal::kMostDigits)};
}

void require_divisor(const Decimal& divisor) {
  if (divisor.is_zero()) throw Fault{"division by zero"};
}

Integer power_of_ten(int exponent) { return pow(Integer{10}, static_cast<unsigned>(exponent)); }

Integer rounded_quotient(const Integer& dividend, const Integer& divisor) {
  const Integer magnitude = (2 * abs(dividend) + abs(divisor)) / (2 * abs(divisor));
  return magnitude * dividend.sign() * divisor.sign();
}

// True if it was a minus.
bool take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

}  // namespace

struct Decimal::Large {
  Integer units;
};

Decimal::Decimal(std::int64_t units, int places) : units_{units}, places_{places} {
  if (places > kMostDigits) throw overflow();
}

Decimal::Decimal(Large units, int places) : Decimal{0, places} {
  static const Integer kTooLarge = power_of_ten(kMostDigits);
  if (units.units >= INT64_MIN && units.units <= INT64_MAX) {
    units_ = units.units.convert_to<std::int64_t>();
    return;
  }
  if (abs(units.units) >= kTooLarge) throw overflow();
  large_ = std::make_shared<const Large>(std::move(units));
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const int sign = take_sign(text) ? -1 : 1;
  int places = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view power = text.substr(mark + 1);
    places = take_sign(power) ? 1 : -1;
    const auto exponent = parse_number(power);
    if (!exponent) return std::nullopt;
    if (*exponent > kMostDigits) throw overflow();
    places *= static_cast<int>(*exponent);
    text = text.substr(0, mark);
  }
  std::string digits{text};
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (digits.empty() || digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  if (digits.size() > kMostDigits + 1) throw overflow();
  places += static_cast<int>(digits.size() - point);
  for (; places < 0; ++places) digits += '0';

  std::int64_t units = 0;
  if (std::from_chars(digits.data(), digits.data() + digits.size(), units).ec == std::errc{})
    return Decimal{sign * units, places};
  // The library takes a leading zero to mean octal.
  return Decimal{Large{Integer{digits.substr(digits.find_first_not_of('0'))} * sign}, places};
}

std::string Decimal::text() const {
  std::string text = large_ ? large_->units.str() : std::to_string(units_);
  if (places_ == 0) return text;
  const std::size_t first = text.starts_with('-') ? 1 : 0;
  const auto places = static_cast<std::size_t>(places_);
  if (text.size() - first <= places) text.insert(first, places + 1 + first - text.size(), '0');
  return text.insert(text.size() - places, 1, '.');
}

std::optional<std::int64_t> Decimal::whole() const {
  if (places_ == 0) return small_at(0);
  const Decimal bare = shortest();
  return bare.places_ == 0 ? bare.small_at(0) : std::nullopt;
}

Decimal Decimal::shortest() const {
  int places = places_;
  const auto without_zeros = [&](auto units) {
    for (; places > 0 && units % 10 == 0; --places) units /= 10;
    return units;
  };
  // Braces evaluate from left to right, so `places` is read once it has been lowered.
  return large_ ? Decimal{Large{without_zeros(large_->units)}, places}
                : Decimal{without_zeros(units_), places};
}

Decimal Decimal::rounded(int places) const {
  if (places >= places_) return {large_at(places), places};
  return {Large{rounded_quotient(large_at(places_).units, power_of_ten(places_ - places))}, places};
}

std::optional<std::int64_t> Decimal::small_at(int places) const {
  if (large_) return std::nullopt;
  std::int64_t units = units_;
  for (; places > places_; --places) {
    if (__builtin_mul_overflow(units, 10, &units)) return std::nullopt;
  }
  return units;
}

Decimal::Large Decimal::large_at(int places) const {
  return {(large_ ? large_->units : Integer{units_}) * power_of_ten(places - places_)};
}

Decimal Decimal::operator+(const Decimal& other) const {
  const int places = std::max(places_, other.places_);
  const auto a = small_at(places);
  const auto b = other.small_at(places);
  if (std::int64_t sum = 0; a && b && !__builtin_add_overflow(*a, *b, &sum)) return {sum, places};
  return {Large{large_at(places).units + other.large_at(places).units}, places};
}

Decimal Decimal::operator-(const Decimal& other) const { return *this + other * Decimal{-1}; }

Decimal Decimal::operator*(const Decimal& other) const {
  const int places = places_ + other.places_;
  if (std::int64_t product = 0;
      !large_ && !other.large_ && !__builtin_mul_overflow(units_, other.units_, &product))
    return {product, places};
  return {Large{large_at(places_).units * other.large_at(other.places_).units}, places};
}

Decimal Decimal::operator/(const Decimal& divisor) const {
  require_divisor(divisor);
  // Most quotients that end at all do so within a few places.
  constexpr int kFewPlaces = 4;
  if (const auto dividend = small_at(places_ + divisor.places_ + kFewPlaces);
      dividend && divisor.units_ > 0 && *dividend % divisor.units_ == 0)
    return Decimal{*dividend / divisor.units_, places_ + kFewPlaces}.shortest();
  const int places = places_ + kQuotientPlaces;
  return Decimal{Large{rounded_quotient(large_at(places + divisor.places_).units,
                                        divisor.large_at(divisor.places_).units)},
                 places}
      .shortest();
}

Decimal Decimal::operator%(const Decimal& divisor) const {
  require_divisor(divisor);
  const int places = std::max(places_, divisor.places_);
  const auto a = small_at(places);
  const auto b = divisor.small_at(places);
  if (a && b && *b > 0) return {*a % *b, places};
  return {Large{large_at(places).units % divisor.large_at(places).units}, places};
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  const int places = std::max(places_, other.places_);
  const auto a = small_at(places);
  const auto b = other.small_at(places);
  if (a && b) return *a <=> *b;
  return large_at(places).units.compare(other.large_at(places).units) <=> 0;
}

}  // namespace trailspan::expression
