// What an expression computes with, and how that comes out of a cell and goes into one.
#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>

#include "common/expression/decimal.h"
#include "common/model/row.h"

namespace trailspan::expression {

// What is known of a value before any row is seen. A truth is an integer: 0 or 1.
enum class Type : std::uint8_t { null, integer, number, text, any };

Type type_of(const Column& column);

// Holds the texts that are made for one row.
class Scratch {
 public:
  std::string_view keep(std::string text) { return texts_.emplace_front(std::move(text)); }
  void clear() { texts_.clear(); }

 private:
  std::forward_list<std::string> texts_;
};

// It does not own its text. Whatever cannot be converted throws a Fault.
class Value {
 public:
  Value() = default;  // NULL
  explicit Value(Decimal number) : kind_{Kind::number}, number_{std::move(number)} {}
  explicit Value(std::int64_t whole) : kind_{Kind::number}, number_{whole} {}
  explicit Value(std::string_view text) : kind_{Kind::text}, text_{text} {}
  static Value truth(bool holds) { return Value{std::int64_t{holds ? 1 : 0}}; }
  // For want of a column that the source did not send; without one, on purpose.
  static Value missing(const Column* unsent = nullptr);
  static Value of(const Column& column, Cell cell, Scratch& scratch);

  [[nodiscard]] bool is_missing() const { return kind_ == Kind::missing; }
  [[nodiscard]] bool is_null() const { return kind_ == Kind::null; }
  [[nodiscard]] bool is_number() const { return kind_ == Kind::number; }
  [[nodiscard]] bool has_value() const { return kind_ > Kind::null; }
  [[nodiscard]] const Column* unsent() const { return unsent_; }

  // These need has_value().
  [[nodiscard]] Decimal number() const { return is_number() ? number_ : parse_text(); }
  [[nodiscard]] std::int64_t whole() const;
  [[nodiscard]] bool holds() const { return !number().is_zero(); }
  [[nodiscard]] std::string_view text(Scratch& scratch) const;
  // The same for equal values, whichever engine and type they came from.
  [[nodiscard]] std::string_view canonical(Scratch& scratch) const;
  // As numbers if either is one, and else byte by byte.
  [[nodiscard]] std::strong_ordering compare(const Value& other, Scratch& scratch) const;

  // Appends a cell of the column that column_for() gives.
  void encode(Type type, ByteWriter row) const;

 private:
  enum class Kind : std::uint8_t { missing, null, number, text, bytes };

  static Value of_bytes(std::string_view bytes);
  [[nodiscard]] Decimal parse_text() const;

  Kind kind_ = Kind::null;
  Decimal number_;
  std::string_view text_;
  const Column* unsent_ = nullptr;
};

// Where values of a type are stored. It has no name yet.
Column column_for(Type type);
bool is_computed(const Column& column);

}  // namespace trailspan::expression
