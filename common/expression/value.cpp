#include "common/expression/value.h"

#include <fmt/core.h>

#include <charconv>

#include "common/base/text.h"
#include "common/expression/failure.h"
#include "common/model/dynamic.h"
#include "common/model/record.h"
#include "common/model/value_text.h"

namespace trailspan::expression {
namespace {

constexpr std::string_view kComputed = "(computed)";

// NaN and the infinities stay text, so they fail only where a number is needed.
Value number_or_text(std::string_view text) {
  const auto number = Decimal::parse(text);
  return number ? Value{*number} : Value{text};
}

std::int64_t binary_integer(ValueType type, std::string_view bytes) {
  ByteReader in{bytes, "a value"};
  if (type == ValueType::int16) return in.fixed<std::int16_t>();
  return type == ValueType::int32 ? in.fixed<std::int32_t>() : in.fixed<std::int64_t>();
}

// An integer or a real if one is just this number, since more columns take those; else its digits.
void encode_number(const Decimal& number, ByteWriter row) {
  if (const auto whole = number.whole()) {
    encode_dynamic(row, *whole);
    return;
  }
  const std::string digits = number.shortest().text();
  double real = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), real);
  const bool is_exact = Decimal::parse(fmt::format("{}", real)) == number;
  encode_dynamic(row, is_exact ? Dynamic{real} : Dynamic{digits});
}

}  // namespace

Type type_of(const Column& column) {
  if (column.type == ValueType::dynamic) return Type::any;
  if (is_integer(column.type) || column.type == ValueType::boolean) return Type::integer;
  return is_number(column.type) ? Type::number : Type::text;
}

Column column_for(Type type) {
  return {.type = type == Type::integer ? ValueType::int64 : ValueType::dynamic,
          .encoding = Encoding::binary,
          .native_type = std::string{kComputed}};
}

bool is_computed(const Column& column) { return column.native_type == kComputed; }

Value Value::missing(const Column* unsent) {
  Value value;
  value.kind_ = Kind::missing;
  value.unsent_ = unsent;
  return value;
}

Value Value::of_bytes(std::string_view bytes) {
  Value value{bytes};
  value.kind_ = Kind::bytes;
  return value;
}

Value Value::of(const Column& column, Cell cell, Scratch& scratch) {
  if (!cell.has_value()) return cell.is_null() ? Value{} : missing(&column);
  const bool is_binary = column.encoding == Encoding::binary;
  if (is_binary && is_integer(column.type)) return Value{binary_integer(column.type, cell.value())};
  if (column.type == ValueType::dynamic) {
    return std::visit(Overloaded{[](std::monostate) { return Value{}; },
                                 [&](double real) {
                                   return number_or_text(scratch.keep(fmt::format("{}", real)));
                                 },
                                 [](Blob blob) { return of_bytes(blob.bytes); },
                                 [](auto whole_or_text) { return Value{whole_or_text}; }},
                      decode_dynamic(cell));
  }
  if (column.type == ValueType::bytes)
    return of_bytes(is_binary ? cell.value() : scratch.keep(from_hex(cell.value().substr(2))));

  const std::string_view text =
      is_binary ? scratch.keep(to_text(column, cell.value())) : cell.value();
  if (column.type == ValueType::boolean) return truth(text == "t");
  if (trailspan::is_number(column.type)) return number_or_text(text);
  return Value{column.padded ? text.substr(0, text.find_last_not_of(' ') + 1) : text};
}

Decimal Value::parse_text() const {
  if (kind_ == Kind::bytes) throw Fault{"bytes are not a number"};
  if (const auto number = Decimal::parse(trim(text_))) return *number;
  throw Fault{fmt::format("'{:.80}' is not a number", text_)};
}

std::int64_t Value::whole() const {
  if (const auto whole = number().whole()) return *whole;
  throw Fault{fmt::format("{:.80} is not a whole number of 64 bits", number().text())};
}

std::string_view Value::text(Scratch& scratch) const {
  if (kind_ == Kind::text) return text_;
  return scratch.keep(is_number() ? number_.text() : "\\x" + to_hex(text_));
}

std::string_view Value::canonical(Scratch& scratch) const {
  return is_number() ? scratch.keep(number_.shortest().text()) : text(scratch);
}

std::strong_ordering Value::compare(const Value& other, Scratch& scratch) const {
  if (is_number() || other.is_number()) return number() <=> other.number();
  return text(scratch) <=> other.text(scratch);
}

void Value::encode(Type type, ByteWriter row) const {
  if (!has_value()) {
    (is_null() ? Cell::null() : Cell{}).encode(row);
  } else if (type == Type::integer) {
    const auto whole = number_.whole();
    if (!whole) {
      throw Fault{
          fmt::format("overflow: the integer {:.80} needs more than 64 bits (multiplied by "
                      "1.0, it would be a decimal)",
                      number_.text())};
    }
    Cell::encode_length(row, sizeof(*whole));
    row.fixed(*whole);
  } else if (is_number()) {
    encode_number(number_, row);
  } else {
    encode_dynamic(row, kind_ == Kind::text ? Dynamic{text_} : Dynamic{Blob{text_}});
  }
}

}  // namespace trailspan::expression
