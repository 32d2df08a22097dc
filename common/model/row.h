// Rows, in the encoding that the trail stores: one cell after another, each a varint (0 for not
// sent, 1 for NULL, else the value's length plus 2) and the value's bytes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/base/bytes.h"
#include "common/model/table.h"

namespace trailspan {

// A value, NULL, or nothing at all: a source may leave out what a change did not touch.
class Cell {
 public:
  Cell() = default;  // not sent
  explicit Cell(std::string_view value) : data_{value.data()}, tag_{value.size() + kValue} {}
  static Cell null() {
    Cell cell;
    cell.tag_ = kNull;
    return cell;
  }

  [[nodiscard]] bool sent() const { return tag_ != kNotSent; }
  [[nodiscard]] bool is_null() const { return tag_ == kNull; }
  [[nodiscard]] bool has_value() const { return tag_ >= kValue; }
  // Empty unless has_value(). The cell does not own these bytes.
  [[nodiscard]] std::string_view value() const { return {data_, has_value() ? tag_ - kValue : 0}; }
  bool operator==(const Cell& other) const {
    return tag_ == other.tag_ && value() == other.value();
  }

  void encode(ByteWriter out) const { out.varint(tag_).raw(value()); }
  // For a value whose bytes the caller goes on to write.
  static void encode_length(ByteWriter out, std::size_t size) { out.varint(size + kValue); }
  static Cell decode(ByteReader& in) {
    Cell cell;
    cell.tag_ = in.varint();
    if (cell.has_value()) cell.data_ = in.raw(cell.tag_ - kValue).data();
    return cell;
  }

 private:
  static constexpr std::size_t kNotSent = 0;
  static constexpr std::size_t kNull = 1;
  static constexpr std::size_t kValue = 2;

  const char* data_ = "";
  std::size_t tag_ = kNotSent;
};

// An encoded row. An empty one stands for a row in which no cell was sent.
struct Row {
  std::string_view bytes{};
};

// Encoded rows of one table, end to end.
struct RowRun {
  std::string_view bytes{};
  std::uint64_t count = 0;
};

// Reads the next row of a run into `cells`, which has one place per column.
inline Row take_row(ByteReader& run, std::span<Cell> cells) {
  const std::string_view rest = run.rest();
  for (Cell& cell : cells) cell = Cell::decode(run);
  return {rest.substr(0, rest.size() - run.rest().size())};
}

// The result points into `buffer`, whose earlier contents are replaced.
Row encode_row(std::span<const Cell> cells, std::string& buffer);
// `cells` has one place per column. They point into the row's bytes.
void decode_row(Row row, std::span<Cell> cells);

}  // namespace trailspan
