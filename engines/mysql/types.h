// MySQL's types in terms of the common model. Every value but bytes travels as text.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/model/table.h"
#include "engines/mysql/words.h"

namespace trailspan::mysql {

struct Type {
  enum class Kind : std::uint8_t {
    unknown,
    integer,
    bit,
    year,
    decimal,
    float32,
    float64,
    date,
    time,
    datetime,
    timestamp,
    fixed_text,
    text,
    enumeration,
    set,
    json,
    fixed_bytes,
    bytes,
    uuid,
    address,  // INET4 or INET6
  };

  Kind kind = Kind::unknown;
  std::string declared{};  // with its character set, and safe to put into SQL
  std::size_t size = 0;    // an integer's bytes, a decimal's digits, or a length; 0 for any
  std::size_t scale = 0;   // the digits after the point
  bool is_unsigned = false;
  std::string charset{};
  std::vector<std::string> labels{};

  [[nodiscard]] bool has_charset() const { return kind >= Kind::fixed_text && kind <= Kind::set; }
  [[nodiscard]] bool is_bytes() const { return kind == Kind::fixed_bytes || kind == Kind::bytes; }
  // The server shows a character that takes four bytes as a question mark.
  [[nodiscard]] bool may_hide(std::string_view label) const;
  [[nodiscard]] Column column(std::string name) const;

  // As SHOW CREATE TABLE spells it. `usual` is what a table says of its columns' character set.
  static Type read(Words& in, std::string_view usual = {});
};

// "12:00:01.500" becomes "12:00:01.5".
std::string_view without_idle_zeros(std::string_view moment);

}  // namespace trailspan::mysql
