// The value of a column whose type is not fixed, so that each cell says what it holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "common/model/row.h"

namespace trailspan {

struct Blob {
  std::string_view bytes;
  bool operator==(const Blob&) const = default;
};

// NULL, an integer, a real, text or bytes. It does not own them. A cell is its index in one byte,
// then the value: a number in eight bytes, or the text or bytes as they are.
using Dynamic = std::variant<std::monostate, std::int64_t, double, std::string_view, Blob>;

// Appends it to an encoded row.
void encode_dynamic(ByteWriter row, const Dynamic& value);
Dynamic decode_dynamic(Cell cell);

// "the text 'five'"
std::string describe(const Dynamic& value);

}  // namespace trailspan
