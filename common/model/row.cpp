#include "common/model/row.h"

#include <date/date.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <chrono>

namespace trailspan {
namespace {

constexpr std::size_t kLongestShown = 80;
constexpr date::sys_days kEpoch = date::year{2000} / 1 / 1;
// Beyond this many days the calendar library cannot follow, and the value may mean infinity.
constexpr date::days kCalendarRange{1'000'000};

std::string describe_decimal(ByteReader& in) {
  const int groups = in.fixed<std::int16_t>();
  const int weight = in.fixed<std::int16_t>();
  const auto sign = in.fixed<std::uint16_t>();
  const std::size_t scale = in.fixed<std::uint16_t>();
  if (sign >= 0xC000) return sign == 0xC000 ? "NaN" : "Infinity";
  std::string whole = weight < 0 ? "0" : "";
  std::string fraction(4 * static_cast<std::size_t>(std::max(-weight - 1, 0)), '0');
  for (int i = 0; i < std::max(groups, weight + 1); ++i) {
    const int group = i < groups ? in.fixed<std::int16_t>() : 0;
    (i <= weight ? whole : fraction) += fmt::format("{:0{}}", group, whole.empty() ? 1 : 4);
  }
  fraction.resize(scale, '0');
  return fmt::format("{}{}{}{}", sign == 0 ? "" : "-", whole, scale == 0 ? "" : ".", fraction);
}

template <typename Unit>
std::string describe_moment(const char* layout, Unit since_epoch) {
  if (since_epoch > kCalendarRange || since_epoch < -kCalendarRange) return "(beyond the calendar)";
  return date::format(layout, kEpoch + since_epoch);
}

std::string describe_binary(ValueType type, std::string_view bytes) {
  ByteReader in{bytes, "a value"};
  switch (type) {
    case ValueType::boolean:
      return in.flag() ? "true" : "false";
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
      return describe_decimal(in);
    case ValueType::date:
      return describe_moment("%F", date::days{in.fixed<std::int32_t>()});
    case ValueType::time:
      return date::format("%T", std::chrono::microseconds{in.fixed<std::int64_t>()});
    case ValueType::timestamp:
      return describe_moment("%F %T", std::chrono::microseconds{in.fixed<std::int64_t>()});
    case ValueType::instant:
      return describe_moment("%F %T+00", std::chrono::microseconds{in.fixed<std::int64_t>()});
    case ValueType::uuid: {
      std::string text = to_hex(in.raw(16));
      for (const std::size_t dash : {8U, 13U, 18U, 23U}) text.insert(dash, 1, '-');
      return text;
    }
    default:
      return "\\x" + to_hex(bytes.substr(0, kLongestShown));
  }
}

}  // namespace

Row encode_row(std::span<const Cell> cells, std::string& buffer) {
  recycle(buffer);
  for (const Cell& cell : cells) cell.encode(ByteWriter{buffer});
  return {buffer};
}

void decode_row(Row row, std::span<Cell> cells) {
  if (row.bytes.empty()) {
    std::ranges::fill(cells, Cell{});
    return;
  }
  ByteReader in{row.bytes, "a row"};
  for (Cell& cell : cells) cell = Cell::decode(in);
  if (!in.empty()) in.malformed("it has more cells than its table has columns");
}

std::string describe(const Column& column, Cell cell) {
  if (!cell.has_value()) return cell.is_null() ? "NULL" : "(not sent)";
  const std::string text = column.encoding == Encoding::binary
                               ? describe_binary(column.type, cell.value())
                               : std::string{cell.value().substr(0, kLongestShown + 1)};
  return text.size() > kLongestShown ? text.substr(0, kLongestShown) + "..." : text;
}

}  // namespace trailspan
