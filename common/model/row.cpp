#include "common/model/row.h"

#include <algorithm>

namespace trailspan {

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
  take_row(in, cells);
  if (!in.empty()) in.malformed("it has more cells than its table has columns");
}

}  // namespace trailspan
