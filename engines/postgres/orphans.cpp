#include "engines/postgres/orphans.h"

#include "engines/postgres/target_table.h"

namespace trailspan::postgres {
namespace {

constexpr const char* kChecks = R"(
  SELECT format('foreign key %I of %s', conname, conrelid::regclass),
         format('SELECT count(*) FROM %s c WHERE ROW(%s) IS NOT NULL AND NOT EXISTS '
                '(SELECT FROM %s p WHERE ROW(%s) = ROW(%2$s))',
                conrelid::regclass, children, confrelid::regclass, parents)
  FROM pg_constraint, LATERAL (
    SELECT string_agg(format('c.%I', c.attname), ', '), string_agg(format('p.%I', p.attname), ', ')
    FROM unnest(conkey, confkey) AS pair (child, parent)
    JOIN pg_attribute c ON (c.attrelid, c.attnum) = (conrelid, child)
    JOIN pg_attribute p ON (p.attrelid, p.attnum) = (confrelid, parent)
  ) AS lists (children, parents)
  WHERE contype = 'f' AND conparentid = 0 AND $1::regclass IN (conrelid, confrelid))";

}  // namespace

std::map<std::string, std::uint64_t> count_orphans(Connection& connection,
                                                   std::span<const TableName> tables) {
  std::map<std::string, std::uint64_t> counts;
  for (const TableName& table : tables) {
    const Result checks = connection.execute(kChecks, {quote_table(table)});
    for (int row = 0; row < checks.rows(); ++row) {
      if (const auto [entry, added] = counts.try_emplace(checks.text(row, 0)); added)
        entry->second =
            static_cast<std::uint64_t>(connection.execute(checks.text(row, 1)).integer());
    }
  }
  return counts;
}

}  // namespace trailspan::postgres
