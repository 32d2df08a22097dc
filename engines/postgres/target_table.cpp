#include "engines/postgres/target_table.h"

#include <algorithm>

namespace trailspan::postgres {
namespace {

// In the replica role, only triggers and rules that are enabled Always or for Replicas fire.
constexpr const char* kReacts = R"(
  WITH family AS (SELECT $1::regclass AS id UNION SELECT relid FROM pg_partition_tree($1::regclass))
  SELECT EXISTS (SELECT FROM pg_trigger JOIN family ON id = tgrelid
                 WHERE tgenabled IN ('A', 'R') AND tgname !~ '^trailspan_version_') OR
         EXISTS (SELECT FROM pg_rewrite JOIN family ON id = ev_class WHERE ev_enabled IN ('A', 'R')))";

constexpr const char* kOnly = R"(
  SELECT CASE WHEN relkind = 'p' THEN '' ELSE 'ONLY ' END FROM pg_class WHERE oid = $1::regclass)";

constexpr const char* kVersions = R"(
  SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace('trailspan')
    AND relname = ('versions_' || coalesce(pg_partition_root($1::regclass), $1::regclass)::oid)::name)";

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

// What drops each index, what builds it, and what makes it a constraint again. An index stays if
// anything depends on it or would be lost with it; a publication depends on a primary key.
constexpr const char* kDroppableIndexes = R"(
  SELECT CASE WHEN k.oid IS NULL THEN format('DROP INDEX %s', indexrelid::regclass)
              ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', indrelid::regclass, conname) END,
         pg_get_indexdef(indexrelid),
         CASE WHEN k.oid IS NOT NULL THEN format(
           'ALTER TABLE %s ADD CONSTRAINT %I %s USING INDEX %I', indrelid::regclass, conname,
           CASE WHEN indisprimary THEN 'PRIMARY KEY' ELSE 'UNIQUE' END, relname) END
  FROM pg_index JOIN pg_class i ON i.oid = indexrelid
  LEFT JOIN pg_constraint k ON (conindid, conrelid) = (indexrelid, indrelid) AND contype <> 'f'
  WHERE indrelid = $1::regclass AND relkind = 'i' AND NOT relispartition AND reltablespace = 0
    AND pg_has_role(relowner, 'USAGE') AND indisvalid AND indimmediate
    AND NOT (indisexclusion OR indisreplident OR indisclustered)
    AND NOT (indisprimary AND EXISTS (SELECT FROM pg_publication))
    AND NOT EXISTS (SELECT FROM pg_description WHERE objoid IN (indexrelid, k.oid))
    AND NOT EXISTS (SELECT FROM pg_depend WHERE deptype = 'n' AND (refclassid, refobjid) IN (
      ('pg_class'::regclass, indexrelid), ('pg_constraint'::regclass, k.oid))))";

constexpr const char* kMemoryForIndexes = R"(
  SELECT set_config(name, '256MB', true) FROM pg_settings
  WHERE name = 'maintenance_work_mem' AND setting::int < 256 * 1024)";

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
  return connection.execute_often(kOnly, {name}).text() + name;
}

TableDetails describe_table(Connection& connection, Types& types, const TableName& table) {
  const std::string name = quote_table(table);
  const std::vector<Result> answers =
      connection.execute_each_often({kOnly, kReacts, kVersions, kAttributes, kUniqueKeys}, {name});
  TableDetails details{.name = name, .only = answers[0].text() + name};
  details.reacts = answers[1].flag();
  if (answers[2].rows() > 0) details.versions = {"trailspan", answers[2].text()};

  const Result& columns = answers[3];
  for (int row = 0; row < columns.rows(); ++row) {
    details.attributes.push_back(
        {.name = columns.text(row, 0),
         .type = &types.find(static_cast<Oid>(columns.integer(row, 1)),
                             static_cast<std::int32_t>(columns.integer(row, 2))),
         .generated = columns.flag(row, 3),
         .always_identity = columns.flag(row, 4)});
  }

  const Result& keys = answers[4];
  for (int row = 0; row < keys.rows(); ++row) {
    if (row == 0 || keys.text(row, 0) != keys.text(row - 1, 0)) details.unique_keys.emplace_back();
    const auto column =
        std::ranges::find(details.attributes, keys.text(row, 1), &TableDetails::Attribute::name);
    details.unique_keys.back().push_back(
        static_cast<std::size_t>(column - details.attributes.begin()));
  }
  return details;
}

std::vector<std::string> drop_indexes(Connection& connection, const TableName& table) {
  const Result rows = connection.execute_often(kDroppableIndexes, {quote_table(table)});
  std::vector<std::string> rebuild;
  if (rows.rows() > 0) rebuild.emplace_back(kMemoryForIndexes);
  for (int row = 0; row < rows.rows(); ++row) {
    connection.execute(rows.text(row, 0));
    rebuild.push_back(rows.text(row, 1));
    if (!rows.text(row, 2).empty()) rebuild.push_back(rows.text(row, 2));
  }
  return rebuild;
}

std::optional<std::string> find_partition(Connection& connection, const TableName& table,
                                          const std::string& condition) {
  const Result found = connection.execute(
      kPartition, {quote_table(table), condition, R"(satisfies_hash_partition\('\d+')"});
  if (found.rows() != 1) return std::nullopt;
  return found.text();
}

}  // namespace trailspan::postgres
