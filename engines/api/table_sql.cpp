#include "engines/api/table_sql.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "common/mapping/pattern.h"

namespace trailspan {
namespace {

// Every engine takes names of this many bytes.
constexpr std::size_t kLongestName = 63;

std::string column_names(const Table& table, const ColumnList& columns) {
  std::vector<std::string> names;
  for (const std::size_t column : columns)
    names.push_back(quote_name(table.columns.at(column).name));
  return join(names, ", ");
}

bool is_stored(const Table& table, const ColumnList& columns) {
  return std::ranges::none_of(columns, [&](std::size_t i) { return table.columns.at(i).withheld; });
}

std::string action(std::string_view words) {
  constexpr auto kActions =
      std::to_array<std::string_view>({"RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"});
  return std::ranges::count(kActions, words) > 0 ? std::string{words} : "NO ACTION";
}

// A source may spell them in another letter case, or leave them out for the primary key.
std::string parent_columns(const ForeignKey& key, const Table* parent) {
  std::vector<std::string> names;
  const auto known = parent != nullptr ? names_of(parent->columns) : key.parent_columns;
  for (const std::string& name : key.parent_columns) {
    if (const auto place = mapping::resolve({name}, known); place && !name.empty())
      names.push_back(quote_name(known[*place]));
  }
  return names.empty() ? "" : fmt::format(" ({})", join(names, ", "));
}

}  // namespace

DdlStep step_at(TablePhase phase, std::string sql, DdlStep::Need need) {
  return {std::move(sql), need, DdlStep::kMove + static_cast<std::uint64_t>(phase)};
}

DdlStep omission(std::string what) {
  return {.need = DdlStep::Need::optional, .what = std::move(what)};
}

void TableSql::create() {
  for (const std::string& each : outline_.omitted) steps.push_back(omission(each));
  std::vector<std::string> parts;
  parts.reserve(table_.columns.size());
  for (std::size_t i = 0; i < table_.columns.size(); ++i) parts.push_back(column(i));
  if (!table_.key.empty()) parts.push_back(key());
  for (const ForeignKey& each : table_.foreign_keys) {
    dialect_.alters_in_place ? add_foreign_key(each) : parts.push_back(foreign_key(each));
  }
  // Where DDL commits, a crash between two statements would leave the table without them.
  for (const Outline::Index& index : outline_.indexes) {
    if (!dialect_.commits || !is_stored(table_, index.columns)) continue;
    parts.push_back(fmt::format("{}INDEX {} ({})", index.is_unique ? "UNIQUE " : "",
                                quote_name(free_index_name()),
                                column_names(table_, index.columns)));
  }
  std::erase(parts, "");
  steps.push_back(step_at(TablePhase::table, fmt::format("CREATE TABLE {} ({})",
                                                         dialect_.name(name_), join(parts, ", "))));
  if (dialect_.commits) return;
  for (const Outline::Index& index : outline_.indexes) add_index(index);
}

void TableSql::add_column(std::size_t place) {
  if (const std::string clause = column(place); !clause.empty())
    alter(TablePhase::add, "ADD COLUMN " + clause);
}

void TableSql::restate_column(std::size_t place) {
  alter(TablePhase::add, "MODIFY COLUMN " + column(place));
}

void TableSql::add_key() { alter(TablePhase::index, "ADD " + key()); }

void TableSql::add_index(const Outline::Index& index) {
  if (!is_stored(table_, index.columns)) return;
  steps.push_back(
      step_at(TablePhase::index,
              fmt::format("CREATE {}INDEX {} ON {} ({})", index.is_unique ? "UNIQUE " : "",
                          quote_name(free_index_name()), dialect_.name(name_),
                          column_names(table_, index.columns))));
}

// One engine's foreign key may be impossible in another, as between columns of unlike types.
void TableSql::add_foreign_key(const ForeignKey& key) {
  const std::string clause = foreign_key(key);
  if (clause.empty()) return;
  if (!dialect_.alters_in_place) {
    steps.push_back(omission(clause));
    return;
  }
  alter(TablePhase::refer, "ADD " + clause, DdlStep::Need::check);
}

void TableSql::alter(TablePhase phase, const std::string& clause, DdlStep::Need need) {
  steps.push_back(
      step_at(phase, fmt::format("ALTER TABLE {} {}", dialect_.name(name_), clause), need));
  steps.back().what = clause;
}

std::string TableSql::default_clause(const Outline& outline, std::size_t place) const {
  const Outline::Details& details = outline.details.at(place);
  const auto clause = [&](const std::string& value) {
    const auto& spell = dialect_.spell_default;
    return " DEFAULT " + (spell ? spell(outline.table.columns[place], value) : value);
  };
  if (details.defaults_to_now) return clause("CURRENT_TIMESTAMP");
  if (!details.default_value) return {};
  const std::string& value = *details.default_value;
  const bool is_bare =
      is_number(outline.table.columns[place].type) && !value.empty() &&
      value.find_first_not_of("0123456789.", value.starts_with('-') ? 1 : 0) == std::string::npos;
  return clause(is_bare ? value : quote_text(value));
}

std::string TableSql::column(std::size_t place) {
  const Column& column = table_.columns[place];
  if (column.withheld) {
    steps.push_back(omission("generated column " + column.name));
    return {};
  }
  const std::optional<std::string> value = outline_.details[place].is_counter
                                               ? dialect_.counter(table_, place)
                                               : default_clause(outline_, place);
  if (!value) steps.push_back(omission("the sequence of column " + column.name));
  return fmt::format("{} {}{}{}", quote_name(column.name), dialect_.column_type(outline_, place),
                     column.nullable ? "" : " NOT NULL", value.value_or(""));
}

std::string TableSql::key() const {
  return fmt::format("PRIMARY KEY ({})", column_names(table_, table_.key));
}

std::string TableSql::foreign_key(const ForeignKey& key) {
  const std::optional<Parent> parent = find_parent_(key.parent);
  if (!parent || !is_stored(table_, key.columns)) {
    steps.push_back(omission("foreign key to " + key.parent.text()));
    return {};
  }
  return fmt::format("FOREIGN KEY ({}) REFERENCES {}{} ON UPDATE {} ON DELETE {}",
                     column_names(table_, key.columns), dialect_.name(parent->name),
                     parent_columns(key, parent->source), action(key.on_update),
                     action(key.on_delete));
}

// A table that has been renamed keeps its indexes' names.
std::string TableSql::free_index_name() {
  while (true) {
    std::string index = fmt::format("{}_idx{}", name_.name, ++indexes_);
    if (index.size() > kLongestName) index = fmt::format("idx{:x}", checksum(index));
    if (dialect_.find({name_.schema, index}) == Occupant::none) return index;
  }
}

}  // namespace trailspan
