#include "tests/support/random_migrations.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace trailspan::test {

RandomMigrations::RandomMigrations(Database& database, unsigned seed)
    : database_{database}, is_postgres_{database.url().starts_with("postgres")}, random_{seed} {}

void RandomMigrations::play() {
  std::string script = "BEGIN; ";
  for (std::size_t left = 1 + roll(5); left > 0; --left) {
    if (const std::string sql = statement(); !sql.empty()) script += sql + "; ";
  }
  history_ += script + "COMMIT\n";
  database_.execute(script + "COMMIT");
}

std::string RandomMigrations::free_name(char prefix, const auto& used) {
  std::string name = fmt::format("{}{}", prefix, roll(5));
  return std::ranges::any_of(used, [&](const auto& each) { return each.name == name; }) ? "" : name;
}

std::string RandomMigrations::value(const Column& column) {
  if (roll(5) == 0) return "NULL";
  return column.is_text ? fmt::format("'text {}'", roll(9)) : std::to_string(roll(99));
}

std::string RandomMigrations::statement() {
  if (tables_.empty() || roll(12) == 0) return create();
  const auto table = tables_.begin() + static_cast<std::ptrdiff_t>(roll(tables_.size()));
  if (roll(25) > 0) return roll(5) < 3 ? write(*table) : alter(*table);
  std::string sql = "DROP TABLE " + table->name;
  tables_.erase(table);
  return sql;
}

std::string RandomMigrations::definition(const Table& table, const std::string& name) {
  std::string sql =
      fmt::format("CREATE TABLE {} (id INTEGER{}", name, table.has_key ? " PRIMARY KEY" : "");
  for (const Column& each : table.columns)
    sql += fmt::format(", {} {}", each.name, each.is_text ? "VARCHAR(20)" : "INTEGER");
  return sql + ")";
}

std::string RandomMigrations::create() {
  const std::string name = free_name('t', tables_);
  if (name.empty()) return {};
  if (tables_.empty() || roll(3) > 0)
    return definition(tables_.emplace_back(Table{name, roll(3) > 0, {{"c0"}, {"c1", true}}}), name);
  const Table model = tables_[roll(tables_.size())];
  for (Column& each : tables_.emplace_back(Table{name, false, model.columns}).columns)
    each.index.clear();
  return fmt::format("CREATE TABLE {} AS SELECT * FROM {}", name, model.name);
}

std::string RandomMigrations::write(const Table& table) {
  const std::size_t choice = roll(6);
  if (choice == 0) return fmt::format("DELETE FROM {} WHERE id % 5 = {}", table.name, roll(5));
  if (choice <= 2 && !table.columns.empty()) {
    const Column& column = table.columns[roll(table.columns.size())];
    const std::string assigned = value(column);
    return fmt::format("UPDATE {} SET {} = {} WHERE id % 2 = {}", table.name, column.name, assigned,
                       roll(2));
  }
  std::string row = std::to_string(++counter_);
  for (const Column& column : table.columns) row += ", " + value(column);
  return fmt::format("INSERT INTO {} VALUES ({})", table.name, row);
}

// The way in which tools change what ALTER TABLE cannot.
std::string RandomMigrations::rebuild(Table& table) {
  table.has_key = !table.has_key;
  for (Column& each : table.columns) each.index.clear();
  return fmt::format(
      "{0}; INSERT INTO {1}_new SELECT * FROM {1}; DROP TABLE {1}; ALTER TABLE {1}_new RENAME TO "
      "{1}",
      definition(table, table.name + "_new"), table.name);
}

std::string RandomMigrations::alter(Table& table) {
  const std::size_t choice = roll(10);
  if (choice == 0) return rebuild(table);
  if (choice == 1) {
    const std::string name = free_name('t', tables_);
    if (name.empty()) return {};
    return fmt::format("ALTER TABLE {} RENAME TO {}", std::exchange(table.name, name), name);
  }
  if (choice > 4 && !table.columns.empty())
    return alter(table, table.columns[roll(table.columns.size())]);
  const std::string name = free_name('c', table.columns);
  if (name.empty()) return {};
  const Column& column = table.columns.emplace_back(Column{name, roll(2) == 0});
  const bool is_volatile = is_postgres_ && !column.is_text && roll(3) == 0;
  return fmt::format("ALTER TABLE {} ADD COLUMN {} {} DEFAULT {}", table.name, name,
                     column.is_text ? "VARCHAR(20)" : "INTEGER",
                     is_volatile ? "(random() * 99)::int" : value(column));
}

std::string RandomMigrations::alter(Table& table, Column& column) {
  const std::size_t choice = roll(5);
  const std::string head = "ALTER TABLE " + table.name;
  if (choice == 0 && is_postgres_) {
    const bool computes = !column.is_text && roll(2) == 0;
    return fmt::format("{} ALTER {} TYPE {}{}", head, column.name,
                       column.is_text ? "VARCHAR(30)" : "BIGINT", computes ? " USING id + 1" : "");
  }
  if (choice <= 1) {
    const std::string name = free_name('c', table.columns);
    if (name.empty()) return {};
    return fmt::format("{} RENAME COLUMN {} TO {}", head, std::exchange(column.name, name), name);
  }
  if (!column.index.empty()) return "DROP INDEX " + std::exchange(column.index, {});
  if (choice == 2) {
    column.index = fmt::format("index{}", ++counter_);
    return fmt::format("CREATE INDEX {} ON {} ({})", column.index, table.name, column.name);
  }
  const std::string name = column.name;
  std::erase_if(table.columns, [&](const Column& each) { return each.name == name; });
  return fmt::format("{} DROP COLUMN {}", head, name);
}

}  // namespace trailspan::test
