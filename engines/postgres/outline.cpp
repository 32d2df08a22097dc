#include "engines/postgres/outline.h"

#include <fmt/format.h>

#include <algorithm>

#include "engines/postgres/definition.h"
#include "engines/postgres/target_table.h"

namespace trailspan::postgres {
namespace {

// A literal is a number, a truth value, or a quoted text with a cast.
constexpr const char* kDetails = R"(
  SELECT attname, information_schema._pg_numeric_precision(atttypid, atttypmod),
         information_schema._pg_numeric_scale(atttypid, atttypmod), expression,
         expression IN ('now()', 'CURRENT_TIMESTAMP'), literal IS NOT NULL, literal,
         attnotnull AND atttypid::regtype IN ('int2', 'int4', 'int8') AND
           (attidentity <> '' OR expression ~ '^nextval\(.*::regclass\)$')
  FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum, attgenerated) = (attrelid, attnum, ''),
    pg_get_expr(adbin, adrelid) AS expression,
    coalesce(substring(expression FROM '^[0-9.]+$'),
             CASE expression WHEN 'true' THEN '1' WHEN 'false' THEN '0' END,
             replace(substring(expression FROM '^''((?:[^'']|'''')*)''::[^''|+*/-]+$'), '''''', '''')
    ) AS literal
  WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)";

// One row per column. An order or collation of its own is no reason to leave an index out.
constexpr const char* kIndexes = R"(
  SELECT relname, indisunique, indkey[place],
         indpred IS NULL AND indexprs IS NULL AND indimmediate AND NOT indisexclusion
           AND relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
  FROM pg_index JOIN pg_class ON oid = indexrelid, generate_series(0, indnkeyatts - 1) AS place
  WHERE indrelid = $1 AND indisvalid AND NOT (indisprimary AND indimmediate) ORDER BY 1, place)";

constexpr const char* kForeignKeys = R"(
  SELECT place, conkey[place], nspname, relname, attname, confupdtype, confdeltype
  FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid
  JOIN pg_namespace n ON n.oid = relnamespace CROSS JOIN generate_subscripts(conkey, 1) AS place
  JOIN pg_attribute ON (attrelid, attnum) = (confrelid, confkey[place])
  WHERE conrelid = $1 AND contype = 'f' AND conparentid = 0 ORDER BY conname, place)";

constexpr const char* kOthers = R"(
  SELECT 'check ' || conname FROM pg_constraint WHERE conrelid = $1 AND contype = 'c'
  UNION SELECT 'trigger ' || tgname FROM pg_trigger WHERE tgrelid = $1 AND NOT tgisinternal
  UNION SELECT 'policy ' || polname FROM pg_policy WHERE polrelid = $1
  UNION SELECT 'partitioning' FROM pg_partitioned_table WHERE partrelid = $1
  UNION SELECT 'view or rule ' || ev_class::regclass FROM pg_depend JOIN pg_rewrite r ON r.oid = objid
        WHERE (classid, refclassid, refobjid) = ('pg_rewrite'::regclass, 'pg_class'::regclass, $1)
  ORDER BY 1)";

std::size_t place_of(const Table& table, std::int64_t number) {
  return static_cast<std::size_t>(std::ranges::find(table.columns, number, &Column::id) -
                                  table.columns.begin());
}

void add_details(Outline& outline, const Result& rows) {
  for (int row = 0; row < rows.rows(); ++row) {
    const ValueType type = outline.table.columns.at(static_cast<std::size_t>(row)).type;
    Outline::Details& details = outline.details.emplace_back();
    if (type == ValueType::decimal) {
      details.digits = static_cast<std::uint64_t>(rows.integer(row, 1));
      details.scale = static_cast<std::uint64_t>(rows.integer(row, 2));
    }
    details.defaults_to_now =
        rows.flag(row, 4) && (type == ValueType::timestamp || type == ValueType::instant);
    if (rows.flag(row, 5) && type != ValueType::bytes) {
      details.default_value = rows.text(row, 6);
    } else if (rows.flag(row, 7)) {
      details.is_counter = true;
    } else if (!details.defaults_to_now && !rows.text(row, 3).empty()) {
      outline.omitted.push_back(
          fmt::format("the default of column {}, {}", rows.text(row, 0), rows.text(row, 3)));
    }
  }
}

void add_indexes(Outline& outline, const Result& rows) {
  for (int row = 0; row < rows.rows(); ++row) {
    const bool is_first = row == 0 || rows.text(row, 0) != rows.text(row - 1, 0);
    if (rows.flag(row, 3)) {
      if (is_first) outline.indexes.push_back({rows.flag(row, 1)});
      outline.indexes.back().columns.push_back(place_of(outline.table, rows.integer(row, 2)));
    } else if (is_first) {
      outline.omitted.push_back("index " + rows.text(row, 0));
    }
  }
}

void add_foreign_keys(Table& table, const Result& rows) {
  for (int row = 0; row < rows.rows(); ++row) {
    if (rows.integer(row, 0) == 1) {
      table.foreign_keys.push_back({.parent = {rows.text(row, 2), rows.text(row, 3)},
                                    .on_update = foreign_key_action(rows.text(row, 5).front()),
                                    .on_delete = foreign_key_action(rows.text(row, 6).front())});
    }
    table.foreign_keys.back().columns.push_back(place_of(table, rows.integer(row, 1)));
    table.foreign_keys.back().parent_columns.push_back(rows.text(row, 4));
  }
}

std::string column_type(Connection& connection, const Outline& outline, std::size_t place) {
  const Column& column = outline.table.columns[place];
  if (outline.table.engine != kEngineName) {
    if (outline.details[place].mixes_bytes) outline.require_portable();
    // A column that is still dynamic holds numbers and text, which text can take.
    return std::string{
        wire_type({.type = column.type == ValueType::other ? ValueType::text : column.type,
                   .encoding = Encoding::binary})
            .name};
  }
  // The server accepts nothing but a type's name here, and the line break ends a comment in it.
  if (connection.execute_often("SELECT to_regtype($1) IS NOT NULL", {column.native_type}).flag())
    return column.native_type + "\n";
  throw Error{{.failed = fmt::format("{} has no type {}", connection.name(), column.native_type),
               .remedy = "Create it there first."}};
}

}  // namespace

Outline read_outline(Connection& connection, const Table& table) {
  const auto ask = [&](const char* sql) {
    return connection.execute_often(sql, {std::to_string(table.id)});
  };
  Outline outline{table};
  add_details(outline, ask(kDetails));
  add_indexes(outline, ask(kIndexes));
  add_foreign_keys(outline.table, ask(kForeignKeys));
  const Result others = ask(kOthers);
  for (int row = 0; row < others.rows(); ++row) outline.omitted.push_back(others.text(row));
  return outline;
}

Dialect make_dialect(Connection& connection, bool advances_sequences) {
  return {
      .name = quote_table,
      .column_type = [&](const Outline& outline,
                         std::size_t place) { return column_type(connection, outline, place); },
      .counter = [advances_sequences](const Table&, std::size_t) -> std::optional<std::string> {
        // One that stayed behind its rows would give out their numbers again.
        if (!advances_sequences) return std::nullopt;
        return " GENERATED BY DEFAULT AS IDENTITY";
      },
      .make_room = [&](const TableName& table) -> std::vector<std::string> {
        // IF NOT EXISTS would still ask for the right to create a schema.
        if (connection.execute_often("SELECT FROM pg_namespace WHERE nspname = $1", {table.schema})
                .rows() > 0)
          return {};
        return {"CREATE SCHEMA " + quote_name(table.schema)};
      },
      .adds_foreign_keys_later = true};
}

}  // namespace trailspan::postgres
