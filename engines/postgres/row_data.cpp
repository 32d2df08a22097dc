#include "engines/postgres/row_data.h"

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

std::string encode_array(const RowSet& set, const Cell* RowChange::* image, std::size_t column) {
  std::string array;
  ByteWriter out{array};
  // One dimension, which may hold NULLs; the elements' type; its length and first subscript.
  out.fixed<std::int32_t>(1).fixed<std::int32_t>(1);
  out.fixed(wire_type(set.route->source->columns[column]).oid);
  out.fixed(static_cast<std::int32_t>(set.rows.size())).fixed<std::int32_t>(1);
  for (const RowChange& row : set.rows) put_binary(out, (row.*image)[column]);
  return array;
}

}  // namespace

std::vector<std::string> encode_parameters(const Statement& statement, const RowSet& set) {
  std::vector<std::string> parameters{1};
  ByteWriter{parameters.front()}.fixed(static_cast<std::int32_t>(set.rows.size()));
  for (const std::size_t column : statement.key) {
    parameters.push_back(encode_array(set, &RowChange::before, column));
  }
  for (const std::size_t column : set.shape.written) {
    parameters.push_back(encode_array(set, &RowChange::after, column));
  }
  return parameters;
}

std::string encode_copy_data(const CopyStatement& copy, const RowSet& set) {
  std::string data;
  if (copy.format == Format::text) {
    for (const RowChange& row : set.rows) {
      for (const CopyColumn& each : copy.columns) {
        put_text(data, row.after[each.column]);
        data += '\t';
      }
      data.back() = '\n';
    }
    return data;
  }
  ByteWriter out{data};
  out.raw("PGCOPY\n\377\r\n").fixed('\0').fixed<std::int64_t>(0);  // no flags, and no extension
  for (const RowChange& row : set.rows) {
    out.fixed(static_cast<std::int16_t>(copy.columns.size()));
    for (const auto& [column, prefix] : copy.columns) put_binary(out, row.after[column], prefix);
  }
  out.fixed<std::int16_t>(-1);
  return data;
}

}  // namespace trailspan::postgres
