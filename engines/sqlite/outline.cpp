#include "engines/sqlite/outline.h"

#include <date/date.h>
#include <fmt/format.h>

#include <algorithm>

#include "common/model/record.h"
#include "engines/sqlite/database_file.h"

namespace trailspan::sqlite {
namespace {

// The kinds of values in a column, as bits.
enum Holds : std::uint8_t {
  kFlags = 1,
  kIntegers = 2,
  kReals = 4,
  kDates = 8,
  kMoments = 16,
  kTexts = 32,
  kBlobs = 64
};

// A date or a time of day that any engine reads in one way, and holds in full.
Holds kind_of_text(std::string_view text) {
  constexpr std::string_view kShape = "9999-19-39 29:59:59.999999";
  const auto fits = [](char c, char most) {
    return std::isdigit(most) != 0 ? c >= '0' && c <= most : c == most || (most == ' ' && c == 'T');
  };
  const bool has_length = text.size() == 10 || text.size() == 19 || text.size() > 20;
  if (!has_length || !std::ranges::equal(text, kShape.substr(0, text.size()), fits)) return kTexts;
  const auto number = [&](std::size_t from, std::size_t size) {
    return static_cast<int>(parse_number(text.substr(from, size)).value());
  };
  if (number(0, 4) == 0 || !(date::year{number(0, 4)} / number(5, 2) / number(8, 2)).ok())
    return kTexts;
  if (text.size() == 10) return kDates;
  return number(11, 2) < 24 ? kMoments : kTexts;
}

int kind_of(const Dynamic& value) {
  return std::visit(Overloaded{[](std::monostate) { return 0; },
                               [](std::int64_t whole) -> int {
                                 return whole == 0 || whole == 1 ? kFlags : kIntegers;
                               },
                               [](double /*real*/) -> int { return kReals; },
                               [](std::string_view text) -> int { return kind_of_text(text); },
                               [](Blob /*blob*/) -> int { return kBlobs; }},
                    value);
}

bool declares(const Column& column, std::initializer_list<const char*> parts) {
  return std::ranges::any_of(parts, [&](const char* part) {
    return to_upper(column.native_type).find(part) != std::string::npos;
  });
}

// What the declaration suggests, if all values agree with it. Dynamic if they are of several kinds.
ValueType suitable_type(const Column& column, int holds) {
  const auto only = [&](int kinds) { return (holds & ~kinds) == 0; };
  constexpr int kWhole = kFlags | kIntegers;
  if (declares(column, {"BOOL"}) && only(kFlags)) return ValueType::boolean;
  if (declares(column, {"DATE", "TIMESTAMP"}) && only(kDates | kMoments))
    return !declares(column, {"TIME"}) && only(kDates) ? ValueType::date : ValueType::timestamp;
  if (holds == kBlobs || (holds == 0 && declares(column, {"BLOB"}))) return ValueType::bytes;
  if (!only(kWhole | kReals))
    return only(kDates | kMoments | kTexts) ? ValueType::text : ValueType::dynamic;
  if (declares(column, {"REAL", "FLOA", "DOUB"})) return ValueType::float64;
  if (declares(column, {"NUM", "DEC"}) || !only(kWhole)) return ValueType::decimal;
  return holds != 0 || declares(column, {"INT"}) ? ValueType::int64 : ValueType::text;
}

void choose_types(Outline& outline, const ScanValues& scan) {
  std::vector<Column>& columns = outline.table.columns;
  std::vector<int> holds(columns.size());
  scan([&](std::size_t column, const Dynamic& value) { holds[column] |= kind_of(value); });
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].type = suitable_type(columns[i], holds[i]);
    outline.details.push_back({.mixes_bytes = holds[i] > kBlobs});
    if (columns[i].type != ValueType::dynamic) continue;
    outline.omitted.push_back(fmt::format(
        "the mix of numbers and text in column {}, which becomes text", columns[i].name));
  }
}

// As SQLite gives it: as it was typed.
bool take_default(Outline::Details& details, ValueType type, const std::string& expression) {
  const std::string word = to_upper(expression);
  const bool is_digits =
      word.find_first_not_of("0123456789", word.starts_with('-') ? 1 : 0) == std::string::npos;
  if (word.empty() || word == "NULL") return true;
  if (word == "CURRENT_TIMESTAMP" && type == ValueType::timestamp)
    return details.defaults_to_now = true;
  if (type == ValueType::boolean &&
      (word == "0" || word == "1" || word == "FALSE" || word == "TRUE")) {
    details.default_value = std::to_string(word == "1" || word == "TRUE" ? 1 : 0);
  } else if (is_integer(type)
                 ? is_digits
                 : is_number(type) && word.find_first_not_of("-0123456789.") == std::string::npos) {
    details.default_value = word;
  } else if (type == ValueType::text && word.starts_with('\'')) {
    if (word.ends_with('\'') && std::ranges::count(word, '\'') == 2)
      details.default_value = expression.substr(1, word.size() - 2);
  }
  return details.default_value.has_value();
}

void add_defaults(SqliteFile& database, Outline& outline) {
  std::size_t place = 0;
  database.run("SELECT dflt_value FROM pragma_table_xinfo(?)", {outline.table.name.name},
               [&](SqliteRow row) {
                 const Column& column = outline.table.columns.at(place);
                 const std::string expression = row.bytes();
                 Outline::Details& details = outline.details.at(place++);
                 if (!take_default(details, column.type, expression)) {
                   details.starts_otherwise = true;
                   outline.omitted.push_back(
                       fmt::format("the default of column {}, {}", column.name, expression));
                 }
               });
}

// A primary key that has no index is the rowid, which SQLite picks if it is not given.
void mark_rowid(SqliteFile& database, Outline& outline) {
  if (outline.table.key.size() != 1) return;
  database.run(
      "SELECT cid FROM pragma_table_xinfo(?1) WHERE pk AND NOT EXISTS "
      "(SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk')",
      {outline.table.name.name}, [&](SqliteRow row) {
        outline.details.at(static_cast<std::size_t>(row.integer())).is_counter = true;
      });
}

void add_indexes(SqliteFile& database, Outline& outline) {
  database.run(
      R"(SELECT name, "unique", partial FROM pragma_index_list(?) WHERE origin <> 'pk' OR ? ORDER BY name)",
      {outline.table.name.name, std::int64_t{outline.table.key.empty() ? 1 : 0}},
      [&](SqliteRow row) {
        const std::string name = row.bytes();
        Outline::Index index{row.integer() != 0};
        bool is_plain = row.integer() == 0;
        database.run("SELECT cid FROM pragma_index_info(?)", {name}, [&](SqliteRow part) {
          const std::int64_t column = part.integer();  // negative for an expression
          is_plain = is_plain && column >= 0;
          index.columns.push_back(static_cast<std::size_t>(column));
        });
        is_plain ? outline.indexes.push_back(std::move(index))
                 : outline.omitted.push_back("index " + name);
      });
}

// SQLite enforces foreign keys only on request, and a copy must not claim what does not hold.
void drop_broken_foreign_keys(SqliteFile& database, Outline& outline) {
  std::vector<ForeignKey>& keys = outline.table.foreign_keys;
  if (keys.empty()) return;
  try {
    database.run("SELECT DISTINCT fkid FROM pragma_foreign_key_check(?) ORDER BY 1 DESC",
                 {outline.table.name.name}, [&](SqliteRow row) {
                   const auto key = keys.begin() + row.integer();
                   outline.omitted.push_back(
                       fmt::format("foreign key to {}, which some rows break", key->parent.text()));
                   keys.erase(key);
                 });
  } catch (const SqliteError& error) {
    if (!error.rejects_row()) throw;
    outline.omitted.push_back(fmt::format("its foreign keys: {}", error.explanation().cause));
    keys.clear();
  }
}

void list_the_rest(SqliteFile& database, Outline& outline) {
  database.run(R"(
    SELECT CASE type WHEN 'table' THEN what ELSE type || ' ' || name END
    FROM sqlite_schema, (SELECT 'its checks' AS what, '*[ (,]CHECK[ (]*' AS pattern
                         UNION ALL SELECT 'its collations', '* COLLATE *')
    WHERE CASE type WHEN 'table' THEN name = ?1 AND upper(sql) GLOB pattern
                    WHEN 'trigger' THEN tbl_name = ?1 COLLATE NOCASE
                    WHEN 'view' THEN instr(upper(sql), upper(?1)) END
    GROUP BY 1)",
               {outline.table.name.name},
               [&](SqliteRow row) { outline.omitted.push_back(row.bytes()); });
}

}  // namespace

// No index is used, since one may have a collation that only the application knows.
std::string select_all(const Table& table) {
  std::vector<std::string> values;
  values.reserve(table.columns.size());
  for (const Column& column : table.columns)
    values.push_back(column.withheld ? "NULL" : quote_name(column.name));
  return fmt::format("SELECT {} FROM {} NOT INDEXED", join(values, ", "),
                     quote_name(table.name.name));
}

Outline read_outline(SqliteFile& database, const Table& table) {
  return read_outline(database, table, [&](const TakeValue& take) {
    database.run(select_all(table), {}, [&](SqliteRow row) {
      for (std::size_t i = 0; i < table.columns.size(); ++i) take(i, row.value());
    });
  });
}

Outline read_outline(SqliteFile& database, const Table& table, const ScanValues& scan) {
  Outline outline{table};
  choose_types(outline, scan);
  add_defaults(database, outline);
  mark_rowid(database, outline);
  add_indexes(database, outline);
  drop_broken_foreign_keys(database, outline);
  list_the_rest(database, outline);
  return outline;
}

}  // namespace trailspan::sqlite
