#include "engines/mysql/row_sql.h"

#include <fmt/format.h>

#include <algorithm>

#include "engines/mysql/literals.h"

namespace trailspan::mysql {
namespace {

constexpr std::size_t kStatementSize = 256 * kKilobyte;
// The server plans a list of keys in memory that grows faster than the list.
constexpr std::size_t kKeyListSize = 16 * kKilobyte;
constexpr std::size_t kFewestRowsToUpload = 600;
constexpr std::size_t kUploadSize = 4 * kMegabyte;

// LOAD DATA takes each field for a text, and these types would read that otherwise.
bool needs_literal(const Type& type) {
  return type.is_bytes() || type.kind == Type::Kind::bit || type.kind == Type::Kind::year;
}

}  // namespace

RowSql::RowSql(const Route& route, const Definition& table, bool may_upload)
    : route_{route},
      table_{table},
      name_{quote_table(route.target)},
      copied_{route.copied_columns()},
      can_upload_{may_upload} {
  for (const std::string& column : route.target_columns) {
    names_.push_back(quote_name(column));
    if (places_.emplace_back(table.place_of(column)) < table.fields.size() || column.empty())
      continue;
    throw Error{Recovery::retry,
                {.failed = fmt::format("table {} has just lost its column {}", route.target.text(),
                                       column)}};
  }
  for (const std::size_t column : copied_)
    can_upload_ = can_upload_ && !needs_literal(type(column));
  ColumnList key;
  for (const std::size_t column : route.key) key.push_back(places_[column]);
  is_keyed_by_primary_ =
      route.key_kind == KeyKind::unique && std::ranges::is_permutation(key, table.table().key);
  has_other_unique_ =
      std::ranges::count(table.parts, Definition::Part::Kind::unique, &Definition::Part::kind) > 0;
}

void RowSql::write(const RowSet& set, const Take& take) const {
  const Shape& shape = set.shape;
  const bool has_plain_keys =
      route_.key_kind == KeyKind::unique && shape.null_keys.empty() && shape.compared.empty();
  const bool upserts = has_plain_keys && can_upsert(set);
  for (Rows rows = set.rows; !rows.empty();) {
    if (shape.operation == Operation::insert) {
      const bool uploads =
          can_upload_ && rows.size() >= kFewestRowsToUpload && !shape.written.empty();
      uploads ? upload(rows, shape.written, take) : insert(rows, shape.written, take);
    } else if (shape.operation == Operation::remove && has_plain_keys) {
      remove(rows, set.must_be_absent, take);
    } else if (upserts && rows.size() > 1) {
      upsert(rows, take);
    } else {
      change_one(rows.front(), set, take);
      rows = rows.subspan(1);
    }
  }
}

// An insert that meets its key is the server's quickest way to update many rows. It takes whole
// rows, whose keys stay as they are.
bool RowSql::can_upsert(const RowSet& set) const {
  const auto stored = std::ranges::count(table_.fields, false, &Definition::Field::is_generated);
  const ColumnList& written = set.shape.written;
  return set.shape.operation == Operation::update && is_keyed_by_primary_ &&
         std::cmp_equal(written.size() + route_.key.size(), stored) &&
         std::ranges::find_first_of(written, route_.key) == written.end();
}

void RowSql::insert(Rows& rows, const ColumnList& written, const Take& take) const {
  std::string sql;
  append_insert(sql, rows, written);
  take({sql});
}

// The server spends half of an INSERT on parsing it. The file holds the same literals.
void RowSql::upload(Rows& rows, const ColumnList& written, const Take& take) const {
  std::string file;
  std::size_t count = 0;
  for (; count < rows.size() && file.size() < kUploadSize; ++count)
    append_tuple(file, rows[count].after, written);
  rows = rows.subspan(count);
  take({fmt::format("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {} CHARACTER SET utf8mb4 FIELDS "
                    "TERMINATED BY ',' "
                    "ENCLOSED BY '''' ESCAPED BY '' LINES STARTING BY '(' TERMINATED BY ')' ({})",
                    name_, names(written)),
        count, file});
}

// The server says how many rows were there. But it might have found them by another unique key,
// and says nothing of a single one, so those are looked for first.
void RowSql::upsert(Rows& rows, const Take& take) const {
  std::string sql;
  const Rows taken = append_insert(sql, rows, copied_);
  std::vector<std::string> assignments;
  for (const std::size_t column : copied_) {
    if (std::ranges::count(route_.key, column) == 0)
      assignments.push_back(fmt::format("{0} = VALUES({0})", names_[column]));
  }
  sql += " ON DUPLICATE KEY UPDATE " + join(assignments, ", ");
  if (!has_other_unique_ && taken.size() > 1) return take({sql, taken.size()});
  for (Rows unchecked = taken; !unchecked.empty();) {
    std::string check = "SELECT 1 FROM " + name_;
    const std::size_t count = append_keys(check, unchecked).size();
    take({check + " FOR UPDATE", count});
  }
  take({sql});
}

void RowSql::remove(Rows& rows, bool must_be_absent, const Take& take) const {
  std::string sql = "DELETE FROM " + name_;
  const std::size_t count = append_keys(sql, rows).size();
  take({sql, must_be_absent ? 0 : count});
}

void RowSql::change_one(const RowChange& row, const RowSet& set, const Take& take) const {
  std::string sql = row.after == nullptr ? "DELETE FROM " + name_ : "UPDATE " + name_;
  const ColumnList& written = set.shape.written;
  const char* separator = " SET ";
  for (const std::size_t column : row.after != nullptr ? copied_ : ColumnList{}) {
    const bool is_written = std::ranges::count(written, column) > 0;
    if (!is_written && !written.empty() && !table_.fields[places_[column]].updates_itself) continue;
    sql.append(std::exchange(separator, ", ")).append(names_[column]).append(" = ");
    is_written ? append_value(sql, row.after, column) : void(sql += names_[column]);
  }
  sql += where(row.before, set.shape.compared);
  if (route_.key_kind == KeyKind::whole_row) sql += " LIMIT 1";
  take({sql, set.must_be_absent ? 0U : 1U});
}

// A key is found as the table's own index would find it. Anything else must be the same bytes,
// whatever its collation takes for equal.
std::string RowSql::where(const Cell* row, const ColumnList& compared) const {
  std::string sql = " WHERE TRUE";
  const auto match = [&](std::size_t column, bool is_exact) {
    const std::string& name = names_[column];
    std::string value;
    append_value(value, row, column);
    if (row[column].has_value() && type(column).kind == Type::Kind::json) {
      sql += fmt::format(" AND CAST({} AS BINARY) = CAST(CAST({} AS JSON) AS BINARY)", name, value);
      return;
    }
    sql += fmt::format(" AND {} <=> {}", name, value);
    if (is_exact && type(column).has_charset() && row[column].has_value())
      sql += fmt::format(" AND CAST(CONVERT({} USING utf8mb4) AS BINARY) = _binary{}", name, value);
  };
  for (const std::size_t column : route_.key) match(column, route_.key_kind == KeyKind::whole_row);
  for (const std::size_t column : compared) match(column, true);
  return sql;
}

RowSql::Rows RowSql::append_insert(std::string& sql, Rows& rows, const ColumnList& columns) const {
  sql = fmt::format("INSERT INTO {} ({}) VALUES ", name_, names(columns));
  std::size_t count = 0;
  for (; count < rows.size() && sql.size() < kStatementSize; ++count) {
    if (count > 0) sql += ',';
    append_tuple(sql, rows[count].after, columns);
  }
  return std::exchange(rows, rows.subspan(count)).first(count);
}

RowSql::Rows RowSql::append_keys(std::string& sql, Rows& rows) const {
  sql += fmt::format(" WHERE ({}) IN (", names(route_.key));
  std::size_t count = 0;
  for (; count < rows.size() && sql.size() < kKeyListSize; ++count) {
    if (count > 0) sql += ',';
    append_tuple(sql, rows[count].before, route_.key);
  }
  sql += ')';
  return std::exchange(rows, rows.subspan(count)).first(count);
}

void RowSql::append_tuple(std::string& sql, const Cell* row, const ColumnList& columns) const {
  sql += '(';
  for (const std::size_t& column : columns) {
    if (&column != columns.data()) sql += ',';
    append_value(sql, row, column);
  }
  sql += ')';
}

void RowSql::append_value(std::string& sql, const Cell* row, std::size_t column) const {
  const std::string& name = route_.target_columns[column];
  const std::size_t place = places_[column];
  // The server would make up a number or a time for it.
  if (!row[column].has_value() && !table_.table().columns[place].nullable &&
      (table_.outline.details[place].is_counter || type(column).kind == Type::Kind::timestamp))
    throw Rejection{.error = fmt::format("column {} cannot be NULL", name), .sqlstate = "23502"};
  try {
    append_literal(sql, route_.source->columns[column], row[column], type(column));
  } catch (const Unfit& unfit) {
    throw Rejection::of(unfit, name);
  }
}

std::string RowSql::names(const ColumnList& columns) const {
  std::vector<std::string> some;
  some.reserve(columns.size());
  for (const std::size_t column : columns) some.push_back(names_[column]);
  return join(some, ", ");
}

const Type& RowSql::type(std::size_t column) const { return table_.fields[places_[column]].type; }

}  // namespace trailspan::mysql
