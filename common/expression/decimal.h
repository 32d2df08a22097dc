// An exact decimal number. One whose digits fit into 64 bits never touches the heap.
#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace trailspan::expression {

// Whatever has no result throws a Fault.
class Decimal {
 public:
  static constexpr int kMostDigits = 1000;
  // A quotient that does not end is rounded to so many more places than its dividend has.
  static constexpr int kQuotientPlaces = 20;

  Decimal() = default;
  explicit Decimal(std::int64_t whole) : units_{whole} {}
  // Reads such as "-12.50" or "1e-7".
  static std::optional<Decimal> parse(std::string_view text);

  // With all of its places, and no exponent.
  [[nodiscard]] std::string text() const;
  // Nothing if it has a fraction or needs more than 64 bits.
  [[nodiscard]] std::optional<std::int64_t> whole() const;
  [[nodiscard]] bool is_zero() const { return !large_ && units_ == 0; }
  // Without zeros at the end of its fraction, so that equal numbers have one text.
  [[nodiscard]] Decimal shortest() const;
  // Halves go away from zero.
  [[nodiscard]] Decimal rounded(int places) const;

  Decimal operator+(const Decimal& other) const;
  Decimal operator-(const Decimal& other) const;
  Decimal operator*(const Decimal& other) const;
  Decimal operator/(const Decimal& divisor) const;
  // It has the dividend's sign.
  Decimal operator%(const Decimal& divisor) const;
  std::strong_ordering operator<=>(const Decimal& other) const;
  bool operator==(const Decimal& other) const { return std::is_eq(*this <=> other); }

 private:
  struct Large;

  Decimal(std::int64_t units, int places);
  Decimal(Large units, int places);
  // Its digits as they would be with so many places, which are no fewer than it has.
  [[nodiscard]] std::optional<std::int64_t> small_at(int places) const;
  [[nodiscard]] Large large_at(int places) const;

  std::int64_t units_ = 0;
  int places_ = 0;
  std::shared_ptr<const Large> large_;  // stands for units_ if they are too many
};

}  // namespace trailspan::expression
