#include "replicat/compared_values.h"

#include "common/expression/decimal.h"

namespace trailspan::replicat {
namespace {

using expression::Decimal;
using snapshot::Form;

std::string canonical(const Value& value, Form form) {
  std::string encoded;
  snapshot::append_canonical(encoded, *value.column, value.cell, form);
  ByteReader in{encoded, "a value"};
  return std::string{Cell::decode(in).value()};
}

}  // namespace

bool are_equal(const Value& a, const Value& b, Form form) {
  if (!a.cell.has_value() || !b.cell.has_value()) return a.cell == b.cell;
  if (a.cell == b.cell && a.column->type == b.column->type &&
      a.column->encoding == b.column->encoding)
    return true;
  return a.text() == b.text() || canonical(a, form) == canonical(b, form);
}

std::strong_ordering compare(const Value& a, const Value& b, Form form) {
  const std::string left = canonical(a, form);
  const std::string right = canonical(b, form);
  const bool is_time = form == Form::moment || form == Form::time;
  if (is_time || form == Form::number ||
      (a.column->type == ValueType::dynamic && b.column->type == ValueType::dynamic)) {
    // A time is its seconds and their fraction, which may be empty.
    const auto first = Decimal::parse(is_time ? left + "0" : left);
    const auto second = Decimal::parse(is_time ? right + "0" : right);
    if (first && second) return *first <=> *second;
  }
  return left <=> right;
}

}  // namespace trailspan::replicat
