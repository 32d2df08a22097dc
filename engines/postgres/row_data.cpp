#include "engines/postgres/row_data.h"

#include <fmt/core.h>

#include <utility>

#include "engines/postgres/dynamic_values.h"

namespace trailspan::postgres {
namespace {

void put_binary(ByteWriter out, Cell cell, std::string_view prefix = {}) {
  if (!cell.has_value()) {
    out.fixed<std::int32_t>(-1);
    return;
  }
  out.fixed(static_cast<std::int32_t>(prefix.size() + cell.value().size()));
  if (!prefix.empty()) out.raw(prefix);
  out.raw(cell.value());
}

void put_text(std::string& out, Cell cell) {
  if (!cell.has_value()) out += "\\N";
  for (const char c : cell.value()) {
    switch (c) {
      case '\\':
        out += "\\\\";
        break;
      case '\n':
        out += "\\n";
        break;
      case '\r':
        out += "\\r";
        break;
      case '\t':
        out += "\\t";
        break;
      default:
        out += c;
    }
  }
}

std::string resize(std::string_view integer, ValueType type) {
  ByteReader in{integer, "an integer"};
  std::int64_t number = in.fixed<std::int16_t>();
  while (!in.empty()) number = number * 0x10000 + in.fixed<std::uint16_t>();
  std::string bytes;
  ByteWriter out{bytes};
  if (type == ValueType::int64) {
    out.fixed(number);
  } else if (type == ValueType::int32 && std::in_range<std::int32_t>(number)) {
    out.fixed(static_cast<std::int32_t>(number));
  } else if (type == ValueType::int16 && std::in_range<std::int16_t>(number)) {
    out.fixed(static_cast<std::int16_t>(number));
  } else {
    throw Unfit{std::to_string(number)};
  }
  return bytes;
}

// Cells as the server is to read them.
class Converter {
 public:
  Converter(const Statement& statement, const RowSet& set)
      : statement_{statement}, route_{*set.route} {}

  // Valid until the next call.
  Cell operator()(const Cell* row, std::size_t column) {
    const Column& source = route_.source->columns[column];
    const ValueType target = statement_.types[column]->value_type;
    const bool resizes =
        is_integer(source.type) && source.type != target && sent(column).type == target;
    if (!row[column].has_value() || (source.type != ValueType::dynamic && !resizes))
      return row[column];
    try {
      buffer_ = resizes ? resize(row[column].value(), target)
                        : dynamic_text(decode_dynamic(row[column]), target);
      return Cell{buffer_};
    } catch (const Unfit& unfit) {
      throw Rejection::of(unfit, route_.target_columns[column]);
    }
  }

  [[nodiscard]] Column sent(std::size_t column) const {
    return as_sent(route_.source->columns[column], *statement_.types[column]);
  }

 private:
  const Statement& statement_;
  const Route& route_;
  std::string buffer_;
};

std::string encode_array(Converter convert, const RowSet& set, const Cell* RowChange::* image,
                         std::size_t column) {
  std::string array;
  ByteWriter out{array};
  // One dimension, which may hold NULLs; the elements' type; its length and first subscript.
  out.fixed<std::int32_t>(1).fixed<std::int32_t>(1);
  out.fixed(wire_type(convert.sent(column)).oid);
  out.fixed(static_cast<std::int32_t>(set.rows.size())).fixed<std::int32_t>(1);
  for (const RowChange& row : set.rows) put_binary(out, convert(row.*image, column));
  return array;
}

}  // namespace

std::vector<std::string> encode_parameters(const Statement& statement, const RowSet& set) {
  std::vector<std::string> parameters{1};
  ByteWriter{parameters.front()}.fixed(static_cast<std::int32_t>(set.rows.size()));
  for (const std::size_t column : statement.key) {
    parameters.push_back(encode_array({statement, set}, set, &RowChange::before, column));
  }
  for (const std::size_t column : set.shape.written) {
    parameters.push_back(encode_array({statement, set}, set, &RowChange::after, column));
  }
  return parameters;
}

bool is_worth_copying(const RowSet& set) {
  constexpr std::size_t kFewestRows = 200;
  constexpr std::size_t kFewestBytes = kMegabyte;
  if (set.rows.size() >= kFewestRows) return true;
  std::size_t bytes = 0;
  for (const RowChange& row : set.rows) {
    for (const std::size_t column : set.shape.written) bytes += row.after[column].value().size();
  }
  return bytes >= kFewestBytes;
}

std::string_view CopyEncoder::next() {
  constexpr std::size_t kPieceSize = 64 * kKilobyte;
  const CopyStatement& copy = statement_.copy.value();
  const bool is_binary = copy.format == Format::binary;
  Converter convert{statement_, set_};
  ByteWriter out{piece_};
  piece_.clear();
  if (is_binary && row_ == 0)
    out.raw("PGCOPY\n\377\r\n").fixed('\0').fixed<std::int64_t>(0);  // no flags, and no extension
  while (row_ < set_.rows.size() && piece_.size() < kPieceSize) {
    const Cell* const row = set_.rows[row_++].after;
    if (is_binary) {
      out.fixed(static_cast<std::int16_t>(copy.columns.size()));
      for (const auto& [column, prefix] : copy.columns)
        put_binary(out, convert(row, column), prefix);
      if (row_ == set_.rows.size()) out.fixed<std::int16_t>(-1);
    } else {
      for (const CopyColumn& each : copy.columns) {
        put_text(piece_, convert(row, each.column));
        piece_ += '\t';
      }
      piece_.back() = '\n';
    }
  }
  return piece_;
}

std::string find_unfit_column(Connection& connection, const Statement& statement,
                              const RowSet& set) {
  Converter convert{statement, set};
  for (const std::size_t column : set.shape.written) {
    const Column source = convert.sent(column);
    const Cell cell = convert(set.rows.front().after, column);
    if (!cell.has_value()) continue;
    const Type& type = *statement.types[column];
    try {
      // A cast cuts a text that is too long, where an assignment fails.
      const Result cut = connection.execute(
          fmt::format("SELECT $1::text::{}::text <> $1::text::{}::text", type.declared, type.base),
          {travels_as_text(source) ? std::string{cell.value()} : to_text(source, cell.value())});
      if (!cut.flag() || type.value_type != ValueType::text) continue;
    } catch (const DatabaseError& error) {
      if (error.recovery() == Recovery::retry) throw;
    }
    return set.route->target_columns[column];
  }
  return {};
}

}  // namespace trailspan::postgres
