#include "engines/postgres/target_table.h"

#include <algorithm>

namespace trailspan::postgres {
namespace {

// In the replica role, only triggers and rules that are enabled Always or for Replicas fire.
constexpr const char* kReacts = R"(
  WITH family AS (SELECT $1::regclass AS id UNION SELECT relid FROM pg_partition_tree($1::regclass))
  SELECT EXISTS (SELECT FROM pg_trigger JOIN family ON id = tgrelid WHERE tgenabled IN ('A', 'R')) OR
         EXISTS (SELECT FROM pg_rewrite JOIN family ON id = ev_class WHERE ev_enabled IN ('A', 'R')))";

constexpr const char* kAttributes = R"(
  SELECT attname, atttypid, atttypmod, attgenerated <> '', attidentity = 'a' FROM pg_attribute
  WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

// One row per column. Only an index with each column's own equality and collation is sure to
// serve a plain comparison.
constexpr const char* kUniqueKeys = R"(
  SELECT indexrelid, attname FROM (
    SELECT indexrelid, indisprimary, attname, place,
           bool_and(coalesce(attnotnull AND opcdefault AND indcollation[place] = attcollation, false))
             OVER (PARTITION BY indexrelid) AS usable
    FROM pg_index CROSS JOIN generate_series(0, indnkeyatts - 1) AS place
    LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place]
    JOIN pg_opclass o ON o.oid = indclass[place]
    WHERE indrelid = $1::regclass AND indisunique AND indimmediate AND indisvalid AND indpred IS NULL
  ) AS keys WHERE usable ORDER BY indisprimary DESC, indexrelid, place)";

// The condition of a hash partition holds its parent's OID, which differs between servers.
constexpr const char* kPartition = R"(
  SELECT relid FROM pg_partition_tree($1::regclass)
  WHERE isleaf AND regexp_replace(pg_get_partition_constraintdef(relid), $3, '', 'g')
                 = regexp_replace($2, $3, '', 'g'))";

}  // namespace

std::string quote_table(const TableName& table) {
  return quote_name(table.schema) + "." + quote_name(table.name);
}

std::string only_itself(Connection& connection, const TableName& table) {
  const std::string name = quote_table(table);
  const Result partitioned = connection.execute_often(
      "SELECT FROM pg_partitioned_table WHERE partrelid = $1::regclass", {name});
  return (partitioned.rows() > 0 ? "" : "ONLY ") + name;
}

TableDetails describe_table(Connection& connection, Types& types, const TableName& table) {
  TableDetails details{.name = quote_table(table), .only = only_itself(connection, table)};
  details.reacts = connection.execute_often(kReacts, {details.name}).flag();

  const Result columns = connection.execute_often(kAttributes, {details.name});
  for (int row = 0; row < columns.rows(); ++row) {
    details.attributes.push_back(
        {.name = columns.text(row, 0),
         .type = &types.find(static_cast<Oid>(columns.integer(row, 1)),
                             static_cast<std::int32_t>(columns.integer(row, 2))),
         .generated = columns.flag(row, 3),
         .always_identity = columns.flag(row, 4)});
  }

  const Result keys = connection.execute_often(kUniqueKeys, {details.name});
  for (int row = 0; row < keys.rows(); ++row) {
    if (row == 0 || keys.text(row, 0) != keys.text(row - 1, 0)) details.unique_keys.emplace_back();
    const auto column =
        std::ranges::find(details.attributes, keys.text(row, 1), &TableDetails::Attribute::name);
    details.unique_keys.back().push_back(
        static_cast<std::size_t>(column - details.attributes.begin()));
  }
  return details;
}

std::optional<std::string> find_partition(Connection& connection, const TableName& table,
                                          const std::string& condition) {
  const Result found = connection.execute(
      kPartition, {quote_table(table), condition, R"(satisfies_hash_partition\('\d+')"});
  if (found.rows() != 1) return std::nullopt;
  return found.text();
}

}  // namespace trailspan::postgres
