#include "engines/postgres/statements.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::postgres {
namespace {

// In the SQL, the table is `t` and the input rows are `v`. Their columns are `n`, the row's number,
// and one per image and source column: k3 finds a row, c3 is written to it.
constexpr char kKey = 'k';
constexpr char kNew = 'c';

bool is_number_or_time(ValueType type) {
  return is_number(type) || (type >= ValueType::date && type <= ValueType::interval);
}

// A type that holds the source's value in full, to compare the target's with.
ValueType widest(ValueType source, ValueType target) {
  if (source != ValueType::dynamic) return is_integer(source) ? ValueType::decimal : source;
  if (target == ValueType::time || target == ValueType::interval) return target;
  return target <= ValueType::decimal ? ValueType::decimal : ValueType::instant;
}

template <typename Spell>
std::string list(const ColumnList& columns, Spell spell, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(columns.size());
  for (const std::size_t column : columns) parts.push_back(spell(column));
  return join(parts, separator);
}

}  // namespace

Column as_sent(const Column& source, const Type& target) {
  const bool resizes = source.encoding == Encoding::binary && is_integer(source.type) &&
                       is_integer(target.value_type);
  return {.type = resizes ? target.value_type : source.type, .encoding = source.encoding};
}

// The pieces that tie input rows to the table's rows.
struct StatementBuilder::Parts {
  std::vector<std::string> with{};
  std::string from{};
  std::string where{};

  [[nodiscard]] std::string finish(const std::string& body) const {
    return with.empty() ? body : fmt::format("WITH {} {}", join(with, ", "), body);
  }
};

StatementBuilder::StatementBuilder(const Route& route, TableDetails table)
    : route_{&route}, table_{std::move(table)} {
  for (const std::string& column : route.target_columns) {
    const auto found = std::ranges::find(table_.attributes, column, &TableDetails::Attribute::name);
    if (!column.empty() && found == table_.attributes.end()) {
      throw Error{Recovery::retry,
                  {.failed = fmt::format("table {} has just lost its column {}",
                                         route.target.text(), column)}};
    }
    attribute_of_.push_back(static_cast<std::size_t>(found - table_.attributes.begin()));
  }
}

Statement StatementBuilder::build(const Shape& shape) const {
  Statement statement = build_sql(shape);
  for (const std::size_t place : attribute_of_) {
    statement.types.push_back(place < table_.attributes.size() ? table_.attributes[place].type
                                                               : nullptr);
  }
  return statement;
}

Statement StatementBuilder::build_sql(const Shape& shape) const {
  const auto new_value = [&](std::size_t column) { return value(kNew, column); };
  if (shape.operation == Operation::insert) {
    const std::string names = list(shape.written, [&](std::size_t column) { return name(column); });
    return {.sql = fmt::format("INSERT INTO {} {} SELECT {} FROM {}", table_.name,
                               names.empty() ? "" : "(" + names + ") OVERRIDING SYSTEM VALUE",
                               list(shape.written, new_value), input({}, shape.written)),
            .copy = copy(shape.written)};
  }

  Statement statement{.key = route_->key};
  std::erase_if(statement.key, [&](std::size_t column) {
    return std::ranges::count(shape.null_keys, column) > 0;
  });
  statement.key.insert(statement.key.end(), shape.compared.begin(), shape.compared.end());
  if (is_plain_delete(shape)) {
    const std::size_t column = route_->key.front();
    const Type& type = *attribute(column).type;
    statement.sql =
        fmt::format("DELETE FROM {} AS t WHERE $1::int4 > 0 AND t.{}::{} {} ANY ($2::{}[])",
                    table_.only, name(column), type.base, type.equals,
                    wire_type(as_sent(route_->source->columns[column], type)).name);
    return statement;
  }
  Parts parts = route_->key_kind == KeyKind::whole_row ? match_whole_row(shape)
                                                       : match_key(shape, statement.key);
  if (shape.only_locks) {
    statement.sql = fmt::format(
        "SELECT v.n, {} FROM {} AS t, {} WHERE {} {}",
        list(route_->copied_columns(), [&](std::size_t column) { return "t." + name(column); }),
        table_.only, parts.from, parts.where, route_->only_looks ? "" : "FOR NO KEY UPDATE OF t");
    if (route_->key_kind != KeyKind::unique)
      statement.sql += fmt::format(" LIMIT {}", LockedRows::kMostAlike);
    return statement;
  }
  const auto is_identity = [&](std::size_t column) { return attribute(column).always_identity; };
  if (shape.operation == Operation::update &&
      (shape.written.empty() || std::ranges::any_of(shape.written, is_identity))) {
    statement.sql = update_identity(std::move(parts), shape.written);
    statement.counts_itself = true;
    return statement;
  }

  std::string body = shape.operation == Operation::update
                         ? update(parts, shape.written)
                         : fmt::format("DELETE FROM {} AS t USING {} WHERE {}", table_.only,
                                       parts.from, parts.where);
  statement.counts_itself = route_->key_kind == KeyKind::unenforced;
  if (statement.counts_itself) {
    parts.with.push_back(fmt::format("done AS ({} RETURNING v.n)", body));
    body = "SELECT count(*), count(DISTINCT n) FROM done";
  }
  statement.sql = parts.finish(body);
  return statement;
}

const TableDetails::Attribute& StatementBuilder::attribute(std::size_t column) const {
  return table_.attributes.at(attribute_of_.at(column));
}

std::string StatementBuilder::name(std::size_t column) const {
  return quote_name(attribute(column).name);
}

bool StatementBuilder::needs_no_cast(std::size_t column) const {
  const Type& type = *attribute(column).type;
  const Column source = as_sent(route_->source->columns[column], type);
  return source.encoding == Encoding::binary && source.type == type.value_type;
}

// It needs no join, which saves a third of the time. But each partition would look for every key.
bool StatementBuilder::is_plain_delete(const Shape& shape) const {
  return shape == Shape{.operation = Operation::remove} && route_->key_kind == KeyKind::unique &&
         route_->key.size() == 1 && needs_no_cast(route_->key.front()) &&
         !may_round(route_->key.front()) && table_.only != table_.name;
}

// Between unlike types a value goes by way of its text, which fails where a cast would round.
std::string StatementBuilder::value(char image, std::size_t column) const {
  if (needs_no_cast(column)) return fmt::format("v.{}{}", image, column);
  return fmt::format("v.{}{}::text::{}", image, column, attribute(column).type->base);
}

// Reading text still drops digits that a column has no room for, and a date ignores a time.
bool StatementBuilder::may_round(std::size_t column) const {
  const Column& source = route_->source->columns[column];
  const Type& type = *attribute(column).type;
  if (source.type == ValueType::dynamic) {
    return type.value_type != ValueType::float64 && is_number_or_time(type.value_type) &&
           !is_integer(type.value_type);
  }
  return source.native_type != type.declared && is_number_or_time(source.type) &&
         is_number_or_time(type.value_type) && !is_integer(type.value_type);
}

std::string StatementBuilder::input(const ColumnList& key, const ColumnList& written) const {
  std::vector<std::string> arrays{"generate_series(1, $1::int4) AS n"};
  std::vector<std::string> checks;
  for (const auto& [image, columns] : {std::pair{kKey, &key}, {kNew, &written}}) {
    for (const std::size_t column : *columns) {
      const Column& source = route_->source->columns[column];
      arrays.push_back(fmt::format("unnest(${}::{}[]) AS {}{}", arrays.size() + 1,
                                   wire_type(as_sent(source, *attribute(column).type)).name, image,
                                   column));
      if (!may_round(column)) continue;
      const ValueType compared = widest(source.type, attribute(column).type->value_type);
      checks.push_back(
          fmt::format("({0}::text::{1}::text::{2} IS NOT DISTINCT FROM {0}::text::{2} OR "
                      "trailspan.reject({3}, {0}::text))",
                      fmt::format("{}{}", image, column), attribute(column).type->declared,
                      wire_type({.type = compared, .encoding = Encoding::binary}).name,
                      quote_text(attribute(column).name)));
    }
  }
  std::string rows = fmt::format("(SELECT {}) AS v", join(arrays, ", "));
  if (checks.empty()) return rows;
  return fmt::format("(SELECT * FROM {} WHERE {}) AS v", rows, join(checks, " AND "));
}

StatementBuilder::Parts StatementBuilder::match_key(const Shape& shape,
                                                    const ColumnList& key) const {
  const auto matches = [&](std::size_t column) {
    if (std::ranges::count(key, column) == 0) return fmt::format("t.{} IS NULL", name(column));
    const Type& type = *attribute(column).type;
    // Given a plain =, a planner that believes the table to be empty scans it all, and the plan
    // outlives that belief. ANY leaves it only the index probe.
    const bool probe = route_->key_kind == KeyKind::unique && type.value_type != ValueType::other;
    return fmt::format("t.{}::{} {} {}", name(column), type.base, type.equals,
                       probe ? "ANY (ARRAY[" + value(kKey, column) + "])" : value(kKey, column));
  };
  Parts parts{.from = input(key, shape.written), .where = list(route_->key, matches, " AND ")};
  if (!shape.compared.empty())
    parts.where +=
        fmt::format(" AND {} = {}", stored_image(shape.compared), wanted_image(shape.compared));
  return parts;
}

// Rows are compared by their text, which every type has and which tells NULL from anything else.
std::string StatementBuilder::stored_image(const ColumnList& columns) const {
  return fmt::format(R"(ROW({})::text COLLATE "C")",
                     list(columns, [&](std::size_t column) { return "t." + name(column); }));
}

std::string StatementBuilder::wanted_image(const ColumnList& columns) const {
  return fmt::format(R"(ROW({})::text COLLATE "C")", list(columns, [&](std::size_t column) {
                       return fmt::format("{}::{}", value(kKey, column),
                                          attribute(column).type->declared);
                     }));
}

// Numbering the copies on both sides pairs each input row with one row of the table, in one scan.
StatementBuilder::Parts StatementBuilder::match_whole_row(const Shape& shape) const {
  constexpr std::string_view kNumbered = "SELECT *, row_number() OVER (PARTITION BY image) AS copy";
  return {
      .with = {fmt::format("wanted AS ({} FROM (SELECT *, {} AS image FROM {}) AS v)", kNumbered,
                           wanted_image(route_->key), input(route_->key, shape.written)),
               fmt::format("found AS ({} FROM (SELECT t.tableoid AS part, t.ctid AS place, {} AS "
                           "image FROM {} AS t) AS t WHERE image IN (SELECT image FROM wanted))",
                           kNumbered, stored_image(route_->key), table_.only)},
      .from = "(wanted JOIN found USING (image, copy)) AS v",
      .where =
          "t.ctid = v.place AND t.tableoid = v.part AND "
          "t.ctid = ANY (ARRAY(SELECT place FROM found))"};
}

std::string StatementBuilder::update(const Parts& parts, const ColumnList& written) const {
  const auto assignment = [&](std::size_t column) {
    return fmt::format("{} = {}", name(column), value(kNew, column));
  };
  return fmt::format("UPDATE {} AS t SET {} FROM {} WHERE {}", table_.only,
                     list(written, assignment), parts.from, parts.where);
}

// No UPDATE may set a column that is GENERATED ALWAYS AS IDENTITY. Rows in which it stays the same
// are updated without it, and the others are deleted and inserted again.
std::string StatementBuilder::update_identity(Parts parts, const ColumnList& written) const {
  ColumnList plain;
  std::string same = "true";
  for (const std::size_t column : written) {
    if (attribute(column).always_identity) {
      same += fmt::format(" AND t.{} = {}", name(column), value(kNew, column));
    } else {
      plain.push_back(column);
    }
  }
  std::vector<std::string> names;
  std::vector<std::string> values;
  std::vector<std::string> returned{"v.*"};
  for (const TableDetails::Attribute& each : table_.attributes) {
    if (each.generated) continue;
    names.push_back(quote_name(each.name));
    returned.push_back(fmt::format("t.{} AS kept{}", names.back(), names.size()));
    const auto column =
        std::ranges::find(written, each.name, [&](std::size_t i) { return attribute(i).name; });
    values.push_back(column != written.end() ? value(kNew, *column)
                                             : fmt::format("kept{}", names.size()));
  }

  Parts unchanged = parts;
  unchanged.where += " AND " + same;
  parts.with.push_back(plain.empty()
                           ? fmt::format("stayed AS (SELECT v.n FROM {} AS t, {} WHERE {})",
                                         table_.only, parts.from, unchanged.where)
                           : fmt::format("stayed AS ({} RETURNING v.n)", update(unchanged, plain)));
  parts.with.push_back(
      fmt::format("moved AS (DELETE FROM {} AS t USING {} WHERE {} AND NOT ({}) RETURNING {})",
                  table_.only, parts.from, parts.where, same, join(returned, ", ")));
  if (plain.size() < written.size()) {
    parts.with.push_back(fmt::format(
        "again AS (INSERT INTO {} ({}) OVERRIDING SYSTEM VALUE SELECT {} FROM moved AS v)",
        table_.name, join(names, ", "), join(values, ", ")));
  }
  return parts.finish(
      "SELECT count(*), count(DISTINCT n) FROM (SELECT n FROM stayed UNION ALL SELECT n FROM "
      "moved) v");
}

std::optional<CopyStatement> StatementBuilder::copy(const ColumnList& written) const {
  const auto is_text = [&](std::size_t column) {
    return travels_as_text(route_->source->columns[column]);
  };
  if (written.empty()) return std::nullopt;
  CopyStatement copy{.format =
                         std::ranges::all_of(written, is_text) ? Format::text : Format::binary};
  for (const std::size_t column : written) {
    const Type& type = *attribute(column).type;
    const bool fits = is_text(column)
                          ? type.binary >= BinaryForm::text
                          : type.value_type == as_sent(route_->source->columns[column], type).type;
    if (may_round(column) || (copy.format == Format::binary && !fits)) return std::nullopt;
    copy.columns.push_back({column, type.binary == BinaryForm::versioned_text ? "\1" : ""});
  }
  copy.sql = fmt::format("COPY {} ({}) FROM STDIN (FORMAT {})", table_.name,
                         list(written, [&](std::size_t column) { return name(column); }),
                         copy.format == Format::text ? "text" : "binary");
  return copy;
}

}  // namespace trailspan::postgres
