#include "engines/postgres/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace trailspan::postgres {
namespace {

struct BuiltIn {
  WireType wire;
  ValueType value_type;
  BinaryForm binary = BinaryForm::model;
};

constexpr BuiltIn kText{{25, "text"}, ValueType::text, BinaryForm::text};

constexpr auto kBuiltIns = std::to_array<BuiltIn>({
    {{16, "bool"}, ValueType::boolean},
    {{21, "int2"}, ValueType::int16},
    {{23, "int4"}, ValueType::int32},
    {{20, "int8"}, ValueType::int64},
    {{700, "float4"}, ValueType::float32},
    {{701, "float8"}, ValueType::float64},
    {{1700, "numeric"}, ValueType::decimal},
    {{17, "bytea"}, ValueType::bytes},
    {{1082, "date"}, ValueType::date},
    {{1083, "time"}, ValueType::time},
    {{1114, "timestamp"}, ValueType::timestamp},
    {{1184, "timestamptz"}, ValueType::instant},
    {{1186, "interval"}, ValueType::interval},
    {{2950, "uuid"}, ValueType::uuid},
    kText,
    {{1043, "varchar"}, ValueType::text, BinaryForm::text},
    {{1042, "bpchar"}, ValueType::text, BinaryForm::text},
    {{19, "name"}, ValueType::text, BinaryForm::text},
    {{114, "json"}, ValueType::json, BinaryForm::text},
    {{3802, "jsonb"}, ValueType::json, BinaryForm::versioned_text},
});

constexpr const char* kDescribe = R"(
  WITH RECURSIVE chain AS (
    SELECT oid, typtype, typbasetype, typnamespace FROM pg_type WHERE oid = $1
    UNION ALL
    SELECT t.oid, t.typtype, t.typbasetype, t.typnamespace
    FROM pg_type t JOIN chain ON t.oid = chain.typbasetype)
  SELECT oid, typtype = 'e', format_type($1, $2), format_type(oid, -1),
         (SELECT oprnamespace::regnamespace FROM pg_operator
          WHERE (oprname, oprleft, oprright, oprnamespace)
                = ('=', chain.oid, chain.oid, chain.typnamespace))
  FROM chain WHERE typtype <> 'd')";

}  // namespace

WireType wire_type(const Column& column) {
  if (travels_as_text(column)) return kText.wire;
  const auto* found = std::ranges::find(kBuiltIns, column.type, &BuiltIn::value_type);
  ENSURE(found != kBuiltIns.end());
  return found->wire;
}

const Type& Types::find(Oid oid, std::int32_t modifier) {
  if (const auto known = known_.find({oid, modifier}); known != known_.end()) return known->second;
  Type type;
  const Result row =
      connection_.execute(kDescribe, {std::to_string(oid), std::to_string(modifier)});
  if (row.rows() > 0) {
    const auto base = row.flag(0, 1) ? kText.wire.oid : static_cast<Oid>(row.integer(0, 0));
    const auto* built_in =
        std::ranges::find(kBuiltIns, base, [](const BuiltIn& each) { return each.wire.oid; });
    if (built_in != kBuiltIns.end()) type = {built_in->value_type, built_in->binary};
    type.declared = row.text(0, 2);
    type.base = row.text(0, 3);
    if (!row.text(0, 4).empty()) type.equals = fmt::format("OPERATOR({}.=)", row.text(0, 4));
  }
  return known_[{oid, modifier}] = std::move(type);
}

}  // namespace trailspan::postgres
