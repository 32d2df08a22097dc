// Layouts of dates and times, such as YYYY-MM-DD HH:MI:SS. All times are UTC.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/time.h"

namespace trailspan::expression {

enum class DatePart : std::uint8_t {
  century,
  short_year,
  year,
  month,
  month_name,
  day,
  day_of_year,
  hour,
  minute,
  second,
  fraction,
  julian_day,
  julian_time,
  unix_time,
  // These are only ever written.
  weekday_from_0,
  weekday_from_1,
  weekday_name,
  separator,
};

// What one or more texts have said about a moment.
class DateParts {
 public:
  void set(DatePart part, std::int64_t value) { parts_.at(static_cast<std::size_t>(part)) = value; }
  // Nothing if there is no such moment in the years 1 to 9999.
  [[nodiscard]] std::optional<Timestamp> moment() const;

 private:
  [[nodiscard]] const std::optional<std::int64_t>& get(DatePart part) const {
    return parts_.at(static_cast<std::size_t>(part));
  }
  [[nodiscard]] std::optional<Timestamp> midnight() const;

  std::array<std::optional<std::int64_t>, static_cast<std::size_t>(DatePart::separator)> parts_{};
};

class DateFormat {
 public:
  // Throws a Fault for a letter that means nothing.
  explicit DateFormat(std::string_view layout);
  // YYYY-MM-DD HH:MI:SS.FFFFFF
  static const DateFormat& standard();

  [[nodiscard]] bool can_read() const;
  // How many characters its texts have; 0 if that varies.
  [[nodiscard]] std::size_t width() const;
  // False if the text has another layout. It may lack the time, or go on with more of one.
  [[nodiscard]] bool read(std::string_view text, DateParts& parts) const;
  [[nodiscard]] std::string write(Timestamp moment) const;

  struct Field {
    std::string_view name;
    DatePart part;
    std::size_t width;  // 0 for as many digits as there are
    char separator = ' ';
  };

 private:
  std::vector<Field> fields_;
};

}  // namespace trailspan::expression
