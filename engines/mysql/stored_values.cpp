#include "engines/mysql/stored_values.h"

#include <date/date.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <bit>

#include "common/base/error.h"
#include "engines/mysql/binary_json.h"

namespace trailspan::mysql {
namespace {

using enum StoredType;
using Kind = Type::Kind;

// Nine digits take four bytes.
std::size_t bytes_for(std::size_t digits) { return digits / 9 * 4 + (digits % 9 + 1) / 2; }

std::size_t fraction_size(std::size_t scale) { return (scale + 1) / 2; }

// Seconds and their fraction are one big-endian number, with a bias that makes it sort.
std::int64_t unpack(ByteReader in, std::size_t scale, bool has_bias) {
  constexpr std::array<std::int64_t, 4> kUnits{0, 10'000, 100, 1};
  const std::size_t size = in.rest().size();
  const std::size_t bits = 8 * fraction_size(scale);
  const auto number =
      static_cast<std::int64_t>(big(in, size) - (has_bias ? 1ULL << (8 * size - 1) : 0));
  if (number >> bits <= -(1LL << 39U)) in.malformed("a time is out of range");
  const std::int64_t whole = std::abs(number) >> bits;
  const std::int64_t packed =
      (whole << 24U) + (std::abs(number) - (whole << bits)) * kUnits.at(fraction_size(scale));
  return number < 0 ? -packed : packed;
}

std::string timestamp_text(std::int64_t packed) {
  if (packed == 0) return datetime_text(0);
  const date::sys_seconds moment{std::chrono::seconds{packed >> 24U}};
  const date::sys_days midnight = date::floor<date::days>(moment);
  const date::year_month_day day{midnight};
  const std::int64_t seconds = (moment - midnight).count();
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}"),
                     static_cast<int>(day.year()), static_cast<unsigned>(day.month()),
                     static_cast<unsigned>(day.day()), seconds / 3600, seconds / 60 % 60,
                     seconds % 60, packed & 0xFF'FFFF);
}

std::string integer_text(ByteReader in, bool is_unsigned) {
  const std::size_t spare = 64 - 8 * in.rest().size();
  const std::uint64_t bits = little(in, in.rest().size());
  return is_unsigned ? fmt::format_int{bits}.str()
                     : fmt::format_int{static_cast<std::int64_t>(bits << spare) >> spare}.str();
}

bool has_length(StoredType type) {
  return type == varying || type == compressed_blob || type == compressed_varying || type == json ||
         type >= blob;
}

}  // namespace

Storage Storage::read(StoredType type, ByteReader& metadata) {
  const auto byte = [&] { return static_cast<std::size_t>(little(metadata, 1)); };
  const auto length_size = [](std::size_t longest) { return longest > 255 ? 2U : 1U; };
  switch (type) {
    case tiny:
    case year:
      return {type, 1};
    case small:
      return {type, 2};
    case medium:
    case date:
      return {type, 3};
    case regular:
      return {type, 4};
    case large:
      return {type, 8};
    case varying:
    case compressed_varying:
      return {type, length_size(little(metadata, 2))};
    case bit: {
      const std::size_t odd_bits = byte();
      return {type, byte() + (odd_bits > 0 ? 1 : 0)};
    }
    case time:
    case timestamp:
    case datetime: {
      const std::size_t scale = byte();
      if (scale > 6) metadata.malformed("a time has too many digits");
      const std::size_t whole = type == datetime ? 5 : 4;
      return {type, (type == time ? 3 : whole) + fraction_size(scale), scale};
    }
    case decimal:
      return {type, byte(), byte()};
    case fixed: {
      // Two bits of the length hide in the real type.
      const std::size_t first = byte();
      const std::size_t longest = byte() | ((first & 0x30U) ^ 0x30U) << 4U;
      const auto real = static_cast<StoredType>(first | 0x30U);
      return {real, real == fixed ? length_size(longest) : longest};
    }
    case float32:
    case float64:
    case compressed_blob:
    case json:
    case blob:
    case geometry:
      return {type, byte()};
    default:
      return {type};  // it suits nothing
  }
}

bool Storage::suits(const Type& declared) const {
  const Kind kind = declared.kind;
  switch (type) {
    case tiny:
    case small:
    case medium:
    case regular:
    case large:
      return kind == Kind::integer && size == declared.size;
    case float32:
      return kind == Kind::float32;
    case float64:
      return kind == Kind::float64;
    case decimal:
      return kind == Kind::decimal && size == declared.size && scale == declared.scale;
    case bit:
      return kind == Kind::bit;
    case year:
      return kind == Kind::year;
    case date:
      return kind == Kind::date;
    case time:
      return kind == Kind::time;
    case datetime:
      return kind == Kind::datetime;
    case timestamp:
      return kind == Kind::timestamp;
    case enumeration:
      return kind == Kind::enumeration;
    case set:
      return kind == Kind::set;
    case json:
      return kind == Kind::json;
    case fixed:
      return kind == Kind::fixed_text || kind == Kind::fixed_bytes || kind >= Kind::uuid;
    default:
      return has_length(type) && (kind == Kind::text || kind == Kind::bytes);
  }
}

std::string_view Storage::take(ByteReader& row) const {
  if (type == decimal) return row.raw(bytes_for(size - scale) + bytes_for(scale));
  if (size == 0) row.malformed("a column is of an unknown type");
  return row.raw(has_length(type) ? little(row, size) : size);
}

std::string_view Storage::print(std::string_view bytes, bool is_unsigned,
                                std::string& buffer) const {
  ByteReader in{bytes, kEventSubject};
  switch (type) {
    case varying:
    case blob:
    case fixed:
    case geometry:
      return bytes;
    case compressed_blob:
    case compressed_varying:
      return buffer = bytes.empty() ? "" : inflate(bytes);
    case float32:
      return buffer = fmt::format(
                 "{}", double{std::bit_cast<float>(static_cast<std::uint32_t>(little(in, 4)))});
    case float64:
      return buffer = fmt::format("{}", std::bit_cast<double>(little(in, 8)));
    case decimal:
      return buffer = decimal_text(in, size, scale);
    case bit:
      return buffer = std::to_string(big(in, size));
    case year:
      return buffer = bytes.front() == 0 ? "0" : std::to_string(1900 + little(in, 1));
    case date: {
      const std::uint64_t day = little(in, 3);
      return buffer = fmt::format(FMT_COMPILE("{:04}-{:02}-{:02}"), day >> 9U, day >> 5U & 15U,
                                  day & 31U);
    }
    case time:
      return buffer = time_text(unpack(in, scale, true));
    case datetime:
      return buffer = datetime_text(unpack(in, scale, true));
    case timestamp:
      return buffer = timestamp_text(unpack(in, scale, false));
    case json:
      return buffer = Json::parse(bytes).text();
    default:
      return buffer = integer_text(in, is_unsigned);
  }
}

// The first bit is set if it is positive. A negative one has all its bits turned.
std::string decimal_text(ByteReader in, std::size_t digits, std::size_t scale) {
  if (digits == 0 || scale > digits) in.malformed("a decimal has too many places");
  std::string bytes{in.raw(bytes_for(digits - scale) + bytes_for(scale))};
  const bool is_negative = (bytes[0] & 0x80) == 0;
  bytes[0] = static_cast<char>(bytes[0] ^ 0x80);
  for (char& each : bytes) each = static_cast<char>(is_negative ? ~each : each);
  ByteReader groups{bytes, kEventSubject};
  std::string text;
  const auto print = [&](std::size_t count) {
    if (count == 0) return;
    const fmt::format_int number{big(groups, bytes_for(count))};
    text.append(count - std::min(count, number.size()), '0').append(number.data(), number.size());
  };
  print((digits - scale) % 9);
  for (std::size_t left = (digits - scale) / 9; left > 0; --left) print(9);
  text.erase(0, text.find_first_not_of('0'));
  if (text.empty()) text += '0';
  if (scale > 0) text += '.';
  for (std::size_t left = scale / 9; left > 0; --left) print(9);
  print(scale % 9);
  return is_negative && text.find_first_not_of("0.") != std::string::npos ? "-" + text : text;
}

std::string time_text(std::int64_t packed) {
  if (packed == INT64_MIN) ByteReader{{}, kEventSubject}.malformed("a time is out of range");
  const std::int64_t whole = std::abs(packed) >> 24U;
  return fmt::format("{}{:02}:{:02}:{:02}.{:06}", packed < 0 ? "-" : "", whole >> 12U,
                     whole >> 6U & 63, whole & 63, std::abs(packed) & 0xFF'FFFF);
}

std::string datetime_text(std::int64_t packed) {
  const std::int64_t whole = packed >> 24U;
  const std::int64_t months = whole >> 22U;  // thirteen to a year, since one may be zero
  return fmt::format(FMT_COMPILE("{:04}-{:02}-{:02} {:02}:{:02}:{:02}.{:06}"), months / 13,
                     months % 13, whole >> 17U & 31, whole >> 12U & 31, whole >> 6U & 63,
                     whole & 63, packed & 0xFF'FFFF);
}

}  // namespace trailspan::mysql
