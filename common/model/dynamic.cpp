#include "common/model/dynamic.h"

#include <fmt/core.h>

#include <bit>

#include "common/model/record.h"

namespace trailspan {

void encode_dynamic(ByteWriter row, const Dynamic& value) {
  const auto start = [&](std::size_t size) -> ByteWriter& {
    Cell::encode_length(row, size + 1);
    return row.fixed(static_cast<std::uint8_t>(value.index()));
  };
  std::visit(Overloaded{[&](std::monostate) { Cell::null().encode(row); },
                        [&](std::int64_t number) { start(8).fixed(number); },
                        [&](double real) { start(8).fixed(std::bit_cast<std::uint64_t>(real)); },
                        [&](std::string_view text) { start(text.size()).raw(text); },
                        [&](Blob blob) { start(blob.bytes.size()).raw(blob.bytes); }},
             value);
}

Dynamic decode_dynamic(Cell cell) {
  if (!cell.has_value()) return {};
  ByteReader in{cell.value(), "a value"};
  switch (in.fixed<std::uint8_t>()) {
    case 1:
      return in.fixed<std::int64_t>();
    case 2:
      return std::bit_cast<double>(in.fixed<std::uint64_t>());
    case 3:
      return in.rest();
    case 4:
      return Blob{in.rest()};
    default:
      in.malformed("it is of an unknown kind");
  }
}

std::string describe(const Dynamic& value) {
  return std::visit(
      Overloaded{
          [](std::monostate) { return std::string{"NULL"}; },
          [](std::int64_t number) { return fmt::format("the integer {}", number); },
          [](double real) { return fmt::format("the real {}", real); },
          [](std::string_view text) { return fmt::format("the text '{}'", text.substr(0, 80)); },
          [](Blob blob) { return fmt::format("a blob of {} bytes", blob.bytes.size()); }},
      value);
}

}  // namespace trailspan
