#include "engines/api/create_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/base/error.h"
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

std::string default_clause(const Column& column, const Outline::Details& details) {
  if (details.defaults_to_now) return " DEFAULT CURRENT_TIMESTAMP";
  if (!details.default_value) return {};
  const std::string& value = *details.default_value;
  const bool is_bare =
      is_number(column.type) && !value.empty() &&
      value.find_first_not_of("0123456789.", value.starts_with('-') ? 1 : 0) == std::string::npos;
  return " DEFAULT " + (is_bare ? value : quote_text(value));
}

std::string action(std::string_view words) {
  constexpr auto kActions =
      std::to_array<std::string_view>({"RESTRICT", "CASCADE", "SET NULL", "SET DEFAULT"});
  return std::ranges::count(kActions, words) > 0 ? std::string{words} : "NO ACTION";
}

class Creator {
 public:
  Creator(Target& target, std::span<const NewTable> tables)
      : target_{target}, dialect_{target.dialect()} {
    for (const NewTable& each : tables)
      by_source_[to_lower(each.outline.table.name.text())] = &each;
  }

  void create(const NewTable& created) {
    const Table& table = created.outline.table;
    for (const std::string& each : created.outline.omitted) omit(table, each);
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const Column& column = table.columns[i];
      if (column.withheld) {
        omit(table, "generated column " + column.name);
        continue;
      }
      parts.push_back(fmt::format(
          "{} {}{}{}", quote_name(column.name), dialect_.column_type(created.outline, i),
          column.nullable ? "" : " NOT NULL", value_clause(created.outline, i)));
    }
    if (!table.key.empty())
      parts.push_back(fmt::format("PRIMARY KEY ({})", column_names(table, table.key)));
    if (!dialect_.adds_foreign_keys_later)
      std::ranges::move(foreign_keys(table), std::back_inserter(parts));

    const std::string name = dialect_.name(created.name);
    std::vector<std::string> statements = dialect_.make_room(created.name);
    statements.push_back(fmt::format("CREATE TABLE {} ({})", name, join(parts, ", ")));
    int number = 0;
    for (const auto& [is_unique, columns] : created.outline.indexes) {
      if (!is_stored(table, columns)) continue;
      std::string index = fmt::format("{}_idx{}", created.name.name, ++number);
      if (index.size() > kLongestName) index = fmt::format("idx{:x}", checksum(index));
      statements.push_back(fmt::format("CREATE {}INDEX {} ON {} ({})", is_unique ? "UNIQUE " : "",
                                       quote_name(index), name, column_names(table, columns)));
    }
    target_.run(statements);
  }

  // One engine's foreign key may be impossible in another, as between columns of unlike types.
  void add_foreign_keys(const NewTable& created) {
    if (!dialect_.adds_foreign_keys_later) return;
    for (const std::string& clause : foreign_keys(created.outline.table)) {
      try {
        target_.run(
            std::array{fmt::format("ALTER TABLE {} ADD {}", dialect_.name(created.name), clause)});
      } catch (const Error& error) {
        if (error.recovery() != Recovery::needs_operator) throw;
        omit(created.outline.table, fmt::format("{}: {}", clause, error.explanation().cause));
      }
    }
  }

  std::vector<std::string> omitted;

 private:
  // What a new row gets if it brings no value.
  std::string value_clause(const Outline& outline, std::size_t place) {
    const Column& column = outline.table.columns[place];
    if (!outline.details[place].is_counter) return default_clause(column, outline.details[place]);
    const auto clause = dialect_.counter(outline.table, place);
    if (!clause) omit(outline.table, "the sequence of column " + column.name);
    return clause.value_or("");
  }

  std::vector<std::string> foreign_keys(const Table& table) {
    std::vector<std::string> clauses;
    for (const ForeignKey& key : table.foreign_keys) {
      const auto parent = by_source_.find(to_lower(key.parent.text()));
      const std::string wanted =
          parent != by_source_.end() ? parent_columns(key, parent->second->outline.table) : "";
      if (wanted.empty() || !is_stored(table, key.columns)) {
        omit(table, fmt::format("foreign key to {}", key.parent.text()));
        continue;
      }
      clauses.push_back(fmt::format("FOREIGN KEY ({}) REFERENCES {} ({}) ON UPDATE {} ON DELETE {}",
                                    column_names(table, key.columns),
                                    dialect_.name(parent->second->name), wanted,
                                    action(key.on_update), action(key.on_delete)));
    }
    return clauses;
  }

  // A source may spell them in another letter case, or leave them out for the primary key.
  static std::string parent_columns(const ForeignKey& key, const Table& parent) {
    ColumnList columns;
    for (const std::string& name : key.parent_columns) {
      if (const auto place = mapping::resolve({name}, names_of(parent.columns)))
        columns.push_back(*place);
    }
    return column_names(parent, columns.empty() ? parent.key : columns);
  }

  void omit(const Table& table, const std::string& what) {
    omitted.push_back(fmt::format("{}: {}", table.name.text(), what));
  }

  Target& target_;
  Dialect dialect_;
  std::map<std::string, const NewTable*> by_source_;
};

}  // namespace

Creation create_tables(Target& target, std::span<const NewTable> tables) {
  Creator creator{target, tables};
  Creation creation;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    try {
      creator.create(tables[i]);
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      creation.failures[i] =
          fmt::format("cannot create table {}: {}", tables[i].name.text(), error.what());
    }
  }
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (!creation.failures.contains(i)) creator.add_foreign_keys(tables[i]);
  }
  creation.omitted = std::move(creator.omitted);
  return creation;
}

}  // namespace trailspan
