// The binlog holds values as the server stores them. These are turned into what it would print.
#pragma once

#include <cstdint>
#include <string>

#include "engines/mysql/events.h"
#include "engines/mysql/types.h"

namespace trailspan::mysql {

enum class StoredType : std::uint8_t {
  tiny = 1,
  small = 2,
  regular = 3,
  float32 = 4,
  float64 = 5,
  old_timestamp = 7,
  large = 8,
  medium = 9,
  date = 10,
  old_time = 11,
  old_datetime = 12,
  year = 13,
  varying = 15,
  bit = 16,
  timestamp = 17,
  datetime = 18,
  time = 19,
  compressed_blob = 140,
  compressed_varying = 141,
  json = 245,
  decimal = 246,
  enumeration = 247,
  set = 248,
  blob = 252,
  fixed = 254,
  geometry = 255,
};

// How a table map says that a column is stored.
struct Storage {
  StoredType type{};
  std::size_t size = 0;  // of the value or of its length, in bytes; of a decimal, in digits
  std::size_t scale = 0;

  // Takes the column's share of the map's metadata.
  static Storage read(StoredType type, ByteReader& metadata);

  [[nodiscard]] bool suits(const Type& declared) const;
  // One value's bytes, without their length.
  std::string_view take(ByteReader& row) const;
  // See append_cell(). A label's number is left to the caller. The result may point into `buffer`.
  std::string_view print(std::string_view bytes, bool is_unsigned, std::string& buffer) const;
};

// Both also occur inside JSON.
std::string decimal_text(ByteReader in, std::size_t digits, std::size_t scale);
// Of the server's packed form, which has the microseconds in its low 24 bits.
std::string time_text(std::int64_t packed);
std::string datetime_text(std::int64_t packed);

}  // namespace trailspan::mysql
