#include "engines/mysql/row_writer.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <charconv>

#include "common/model/value_text.h"

namespace trailspan::mysql {
namespace {

using Kind = Type::Kind;

std::string padded(std::string_view bytes, std::size_t size) {
  std::string whole{bytes};
  whole.resize(size);
  return whole;
}

std::string address_text(const std::string& bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(bytes.size() == 4 ? AF_INET : AF_INET6, bytes.data(), text.data(), text.size());
}

std::string real_text(Kind kind, std::string_view printed) {
  double real = 0;
  std::from_chars(printed.begin(), printed.end(), real);
  return kind == Kind::float32 ? fmt::format("{}", static_cast<float>(real))
                               : fmt::format("{}", real);
}

// The server pads ZEROFILL numbers, and prints a FLOAT with only six digits.
std::string expression(const Type& type, const std::string& name) {
  switch (type.kind) {
    case Kind::bit:
      return fmt::format("CAST({} AS UNSIGNED)", name);
    case Kind::integer:
    case Kind::year:
    case Kind::decimal:
      return type.is_unsigned || type.kind == Kind::year ? name + " + 0" : name;
    case Kind::float32:
    case Kind::float64:
      return fmt::format("CAST({} AS DOUBLE)", name);
    case Kind::uuid:
    case Kind::address:
      return fmt::format("CAST({} AS BINARY({}))", name, type.size);
    default:
      return name;
  }
}

}  // namespace

void append_cell(std::string& row, const Definition& definition, std::size_t column,
                 std::string_view stored, Charsets& charsets) {
  const Type& type = definition.fields[column].type;
  const auto put = [&](std::string_view text) { Cell{text}.encode(ByteWriter{row}); };
  const auto refusal = [&](std::string cause) {
    return Error{{.failed = fmt::format("cannot read column {} of {}",
                                        definition.table().columns[column].name,
                                        definition.table().name.text()),
                  .cause = std::move(cause),
                  .remedy = "Change the column, or leave the table out."}};
  };
  switch (type.kind) {
    case Kind::float32:
    case Kind::float64:
      return put(real_text(type.kind, stored));
    case Kind::time:
    case Kind::datetime:
      return put(without_idle_zeros(stored));
    case Kind::timestamp:
      return put(std::string{without_idle_zeros(stored)} + "+00");
    case Kind::fixed_bytes:
      return put(padded(stored, type.size));
    case Kind::uuid:
      return put(to_text({.type = ValueType::uuid, .encoding = Encoding::binary},
                         padded(stored, type.size)));
    case Kind::address:
      return put(address_text(padded(stored, type.size)));
    case Kind::unknown:
      throw refusal(fmt::format("its type {} is not supported", type.declared));
    default:
      break;
  }
  try {
    put(type.has_charset() ? charsets.to_utf8(type.charset, stored) : stored);
  } catch (const Unfit& unfit) {
    throw refusal(fmt::format("{} has no exact form in Unicode", unfit.value));
  }
}

RowSelection::RowSelection(const Definition& definition, ColumnList columns, Charsets& charsets)
    : definition_{definition}, columns_{std::move(columns)}, charsets_{charsets} {}

bool RowSelection::is_read(std::size_t column) const {
  return column < definition_.fields.size() && !definition_.table().columns[column].withheld;
}

std::string RowSelection::sql() const {
  std::vector<std::string> expressions;
  for (const std::size_t column : columns_) {
    expressions.push_back(is_read(column)
                              ? expression(definition_.fields[column].type,
                                           quote_name(definition_.table().columns[column].name))
                              : "NULL");
  }
  return fmt::format("SELECT {} FROM {}", join(expressions, ", "),
                     quote_table(definition_.table().name));
}

void RowSelection::append(std::string& row, std::span<const Cell> selected) const {
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    if (selected[i].has_value()) {
      append_cell(row, definition_, columns_[i], selected[i].value(), charsets_);
    } else {
      (is_read(columns_[i]) ? Cell::null() : Cell{}).encode(ByteWriter{row});
    }
  }
}

}  // namespace trailspan::mysql
