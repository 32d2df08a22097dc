#include "engines/sqlite/row_writer.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "engines/sqlite/values.h"

namespace trailspan::sqlite {
namespace {

// A column may hide any of the rowid's three names.
std::string rowid_name(const Layout& table) {
  for (const char* name : {"rowid", "_rowid_"}) {
    const auto hides = [&](const Column& column) { return equal_ignoring_case(column.name, name); };
    if (std::ranges::none_of(table.table.columns, hides)) return name;
  }
  return "oid";
}

// SQLite has none, so these are the standard's for the same faults.
std::string sqlstate_of(const SqliteError& error) {
  switch (error.code()) {
    case SQLITE_CONSTRAINT_PRIMARYKEY:
    case SQLITE_CONSTRAINT_ROWID:
    case SQLITE_CONSTRAINT_UNIQUE:
      return "23505";
    case SQLITE_CONSTRAINT_NOTNULL:
      return "23502";
    case SQLITE_CONSTRAINT_CHECK:
      return "23514";
    default:
      return "22000";
  }
}

}  // namespace

RowWriter::RowWriter(SqliteFile& database, const Layout& table, const Route& route,
                     const Shape& shape)
    : route_{route}, statement_{database.prepare(build(table, shape))} {}

std::string RowWriter::build(const Layout& table, const Shape& shape) {
  // Returns the column's name, and makes its cell the next parameter.
  const auto add = [&](const Cell* RowChange::* image, std::size_t column) {
    const std::string& name = route_.target_columns[column];
    const auto place = static_cast<std::size_t>(
        std::ranges::find(table.table.columns, name, &Column::name) - table.table.columns.begin());
    parameters_.push_back(
        {image, column, table.storage.at(place).affinity, place == table.rowid_column});
    return quote_name(name);
  };
  const std::string name = "main." + quote_name(table.table.name.name);
  std::vector<std::string> written;
  for (const std::size_t column : shape.written) written.push_back(add(&RowChange::after, column));
  const std::string assigned = fmt::format("({})", join(written, ", "));
  const std::string values =
      fmt::format("({})", join(std::vector<std::string>(written.size(), "?"), ", "));
  // OR ABORT overrides a table's own ON CONFLICT clauses, which would drop rows in silence.
  if (shape.operation == Operation::insert) {
    return fmt::format("INSERT OR ABORT INTO {} {} VALUES {}", name, assigned, values);
  }

  std::vector<std::string> tests;
  ColumnList tested = route_.key;
  tested.insert(tested.end(), shape.compared.begin(), shape.compared.end());
  for (const std::size_t column : tested) {
    const std::string key = add(&RowChange::before, column);
    // The first test can use an index. To it 'a' may equal 'A', and 1 equals 1.0.
    tests.push_back(fmt::format("{} IS ?{}", key, parameters_.size()));
    if (route_.key_kind != KeyKind::whole_row && std::ranges::count(shape.compared, column) == 0)
      continue;
    tests.push_back(fmt::format("{} IS ?{} COLLATE BINARY", key, parameters_.size()));
    if (parameters_.back().affinity != Affinity::none) continue;
    tests.push_back(fmt::format("typeof({}) = typeof(?{})", key, parameters_.size()));
  }
  std::string where = join(tests, " AND ");
  if (route_.key_kind == KeyKind::whole_row && table.has_rowids) {
    where = fmt::format("{0} = (SELECT {0} FROM {1} WHERE {2} LIMIT 1)", rowid_name(table), name,
                        where);
  }
  if (shape.only_locks) {
    std::vector<std::string> read;
    read.reserve(route_.target_columns.size());
    for (const std::string& each : route_.target_columns)
      read.push_back(each.empty() ? "NULL" : quote_name(each));
    return fmt::format("SELECT {} FROM {} WHERE {}", join(read, ", "), name, where);
  }
  if (shape.operation == Operation::remove)
    return fmt::format("DELETE FROM {} WHERE {}", name, where);
  return fmt::format("UPDATE OR ABORT {} SET {} = {} WHERE {}", name, assigned, values, where);
}

void RowWriter::bind(const RowChange& row) {
  values_.clear();
  for (auto& [image, column, affinity, is_rowid, buffer] : parameters_) {
    const Cell cell = (row.*image)[column];
    values_.push_back(convert(route_.source->columns[column], cell, affinity, buffer));
    // For NULL SQLite would invent a rowid, and of anything else it says only "datatype mismatch".
    if (is_rowid && !std::holds_alternative<std::int64_t>(values_.back())) {
      const std::string value = describe(values_.back());
      values_.pop_back();
      throw Unfit{value};
    }
  }
}

LockedRows RowWriter::read(const RowSet& set) {
  LockedRows locked;
  for (const std::string& name : route_.target_columns)
    locked.columns.push_back(
        {.name = name, .type = ValueType::dynamic, .encoding = Encoding::binary});
  for (const RowChange& key : set.rows) {
    locked.rows.emplace_back();
    try {
      bind(key);
    } catch (const Unfit&) {
      continue;  // no row can have such a key
    }
    statement_.run(values_, [&](SqliteRow row) {
      std::string* const room = locked.add(locked.rows.size() - 1);
      if (room == nullptr) return;
      const ByteWriter out{*room};
      for (std::size_t left = locked.columns.size(); left > 0; --left)
        encode_dynamic(out, row.value());
    });
  }
  return locked;
}

std::optional<Rejection> RowWriter::write(const RowSet& set) {
  try {
    for (const RowChange& row : set.rows) {
      bind(row);
      const std::uint64_t matched = statement_.run(values_);
      if (matched != (set.must_be_absent ? 0 : 1)) return Rejection{.matched = matched};
    }
    return std::nullopt;
  } catch (const Unfit& unfit) {
    return Rejection::of(unfit, route_.target_columns[parameters_[values_.size()].source_column]);
  } catch (const SqliteError& error) {
    if (!error.rejects_row()) throw;
    return Rejection{.error = error.explanation().cause, .sqlstate = sqlstate_of(error)};
  }
}

}  // namespace trailspan::sqlite
