// PostgreSQL's types in terms of the common model.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "common/model/table.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

inline constexpr std::string_view kEngineName = "postgresql";

using Oid = std::uint32_t;

// What PostgreSQL's binary form of a type is to us.
enum class BinaryForm : std::uint8_t {
  unusable,        // missing, or meaningful only in its own cluster
  model,           // the model's binary encoding
  text,            // the same as its text
  versioned_text,  // a byte 1, then its text
};

struct Type {
  ValueType value_type = ValueType::other;
  BinaryForm binary = BinaryForm::unusable;
  std::string declared{};  // with its length or precision
  // Beneath any domains, and without a length, because a cast to a length cuts values silently.
  std::string base{};
  std::string equals = "=";  // an extension's operator is outside our search path

  // `asked` is the encoding that the server sends in where it can.
  [[nodiscard]] Column column(std::string name, Encoding asked) const {
    return {.name = std::move(name),
            .type = value_type,
            .encoding = binary == BinaryForm::model ? asked : Encoding::text,
            .native_type = declared,
            .padded = base == "bpchar"};
  }
};

// The built-in type that a column's values are sent as.
struct WireType {
  Oid oid;
  std::string_view name;
};
WireType wire_type(const Column& column);
inline bool travels_as_text(const Column& column) {
  return column.encoding == Encoding::text || column.type == ValueType::dynamic;
}

// A type's nature never changes, so today's catalog serves for old rows too. One that has been
// dropped since counts as `other`.
class Types {
 public:
  explicit Types(Connection& connection) : connection_{connection} {}
  const Type& find(Oid oid, std::int32_t modifier);

 private:
  Connection& connection_;
  std::map<std::pair<Oid, std::int32_t>, Type> known_;
};

}  // namespace trailspan::postgres
