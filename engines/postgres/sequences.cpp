#include "engines/postgres/sequences.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "common/base/log.h"
#include "engines/postgres/target_table.h"

namespace trailspan::postgres {
namespace {

// A column's sequence is the one whose next value is its whole default or, if it has no default,
// the one that it owns. One that cycles is never ahead or behind.
constexpr const char* kCounters = R"sql(
  SELECT attname, seqrelid::bigint, seqmin, seqmax, seqincrement > 0, seqrelid::regclass,
         has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'USAGE, SELECT'),
         current_user::regrole
  FROM pg_attribute LEFT JOIN pg_attrdef d ON (adrelid, adnum) = (attrelid, attnum), LATERAL (
    SELECT refobjid FROM pg_depend
    WHERE (classid, objid, refclassid) = (d.tableoid, d.oid, 'pg_class'::regclass)
      AND pg_get_expr(adbin, adrelid) ~ '^\(?nextval\(''([^'']|'''')*''::regclass\)(\)::\w+)?$'
    UNION ALL SELECT objid FROM pg_depend
    WHERE (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, attrelid, attnum)
      AND classid = refclassid AND d.oid IS NULL
  ) AS linked (id) JOIN pg_sequence ON seqrelid = id
  WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT seqcycle)sql";

// Never backwards, and by whole steps, which keeps sites that take turns apart. A sequence that
// has not been used since its start tells where it stands only by giving out a number.
constexpr const char* kAdvance = R"(
  SELECT setval(seqrelid, greatest(seqmin, least(seqmax,
    last + div(ahead + seqincrement - sign(seqincrement::numeric), seqincrement) * seqincrement))::bigint)
  FROM pg_sequence, coalesce(pg_sequence_last_value(seqrelid), nextval(seqrelid)) AS last,
       LATERAL (SELECT $2::numeric - last) AS distance (ahead)
  WHERE seqrelid = $1::oid AND ahead * seqincrement > 0)";

// Or one replicat could set a sequence back that another has moved since it looked.
constexpr const char* kTakeTurns = "SELECT pg_advisory_xact_lock(hashtext('trailspan sequences'))";

constexpr const char* kValues = R"(
  SELECT nspname, relname, CASE WHEN is_readable THEN pg_sequence_last_value(c.oid) END, is_readable
  FROM pg_sequence JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace,
       has_sequence_privilege(seqrelid, 'USAGE, SELECT') AS is_readable
  WHERE relpersistence <> 't')";

constexpr const char* kCounterpart = R"(
  SELECT seqrelid::bigint FROM pg_sequence
  JOIN pg_class c ON c.oid = seqrelid JOIN pg_namespace n ON n.oid = relnamespace
  WHERE (nspname, relname) = ($1, $2) AND $3 BETWEEN seqmin AND seqmax
    AND has_sequence_privilege(seqrelid, 'UPDATE') AND has_sequence_privilege(seqrelid, 'USAGE, SELECT'))";

std::optional<Error> obstacle_in(const Result& counters, const TableName& table) {
  for (int row = 0; row < counters.rows(); ++row) {
    if (counters.flag(row, 6)) continue;
    return Error{{.failed = fmt::format("cannot keep the sequence of {}.{} ahead of its rows",
                                        table.text(), counters.text(row, 0)),
                  .cause = "this user may not set it",
                  .remedy = fmt::format("Run GRANT USAGE, UPDATE ON SEQUENCE {} TO {}.",
                                        counters.text(row, 5), counters.text(row, 7))}};
  }
  return std::nullopt;
}

// The digits that it starts with, so that 7.00 counts too.
std::optional<std::int64_t> number_in(const Column& column, Cell cell) {
  if (!cell.has_value()) return std::nullopt;
  const std::string text = to_text(column, cell.value());
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{})
    return std::nullopt;
  return number;
}

}  // namespace

Sequences::Sequences(Connection& connection) : connection_{connection} {
  connection_.prepare("take_turns", kTakeTurns);
  connection_.prepare("advance", kAdvance);
}

std::optional<Error> Sequences::find_obstacle(const TableName& table) {
  return obstacle_in(connection_.execute_often(kCounters, {quote_table(table)}), table);
}

void Sequences::describe(const TableName& table) {
  const Result rows = connection_.execute_often(kCounters, {quote_table(table)});
  if (const auto obstacle = obstacle_in(rows, table)) throw Error{*obstacle};
  std::vector<Counter>& counters = counters_[table] = {};
  for (int row = 0; row < rows.rows(); ++row) {
    counters.push_back({rows.text(row, 0), rows.integer(row, 1), rows.integer(row, 2),
                        rows.integer(row, 3), rows.flag(row, 4)});
  }
}

void Sequences::note(const RowSet& set) {
  for (const Counter& counter : counters_.at(set.route->target)) {
    for (const std::size_t column : set.shape.written) {
      if (set.route->target_columns[column] == counter.column) note(counter, set, column);
    }
  }
}

void Sequences::note(const Counter& counter, const RowSet& set, std::size_t column) {
  for (const RowChange& row : set.rows) {
    const auto number = number_in(set.route->source->columns[column], row.after[column]);
    // The sequence could never give out a number beyond its bounds.
    if (!number || *number < counter.lowest || *number > counter.highest) continue;
    std::int64_t& furthest = furthest_.try_emplace(counter.sequence, *number).first->second;
    furthest = counter.ascends ? std::max(furthest, *number) : std::min(furthest, *number);
  }
}

std::size_t Sequences::queue_advances() {
  if (furthest_.empty()) return 0;
  connection_.queue_prepared("take_turns", {}, Format::text);
  for (const auto& [sequence, number] : furthest_) {
    connection_.queue_prepared(
        "advance", std::array{std::to_string(sequence), std::to_string(number)}, Format::text);
  }
  return 1 + furthest_.size();
}

std::vector<SequenceValue> SequenceWatch::take_news() {
  std::vector<SequenceValue> news;
  if (rules_.sequences.empty()) return news;
  const Result rows = connection_.execute_often(kValues, {});
  std::map<TableName, std::int64_t> values;
  for (int row = 0; row < rows.rows(); ++row) {
    const TableName name{rows.text(row, 0), rows.text(row, 1)};
    if (!rules_.selects_sequence(name)) continue;
    if (!rows.flag(row, 3) && unreadable_.insert(name).second) {
      log::warning(
          log::Event::capture,
          fmt::format("Sequence {} is not replicated: this user may not read it.", name.text()));
    }
    if (rows.text(row, 2).empty()) continue;
    const std::int64_t value = values[name] = rows.integer(row, 2);
    if (const auto old = known_.find(name); old == known_.end() || old->second != value)
      news.push_back({name, value});
  }
  known_ = std::move(values);
  return news;
}

bool advance_sequence(Connection& connection, const TableName& sequence, std::int64_t value) {
  const std::string number = std::to_string(value);
  const Result found =
      connection.execute_often(kCounterpart, {sequence.schema, sequence.name, number});
  if (found.rows() == 0) return false;
  connection.execute_often(kTakeTurns, {});
  connection.execute_often(kAdvance, {found.text(), number});
  return true;
}

std::vector<SequenceValue> read_sequences(const DatabaseAddress& address,
                                          const mapping::Rules& rules) {
  const Result rows = Connection{address, "trailspan"}.execute(kValues);
  std::vector<SequenceValue> values;
  for (int row = 0; row < rows.rows(); ++row) {
    if (!rows.text(row, 2).empty() && rules.for_schema(rows.text(row, 0)) != nullptr)
      values.push_back({{rows.text(row, 0), rows.text(row, 1)}, rows.integer(row, 2)});
  }
  return values;
}

}  // namespace trailspan::postgres
