#include "engines/mysql/target_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engines/mysql/obstacles.h"

namespace trailspan::mysql {
namespace {

using Part = Definition::Part;

// No session can keep a trigger from firing, so each must look for itself.
bool has_triggers(Connection& connection, const TableName& table) {
  // Without it, they are hidden.
  if (const auto lack = Grants{connection}.find_lack({"TRIGGER"}, table)) throw Error{*lack};
  const Result triggers = connection.execute(fmt::format(
      "SELECT trigger_name, action_statement FROM information_schema.triggers WHERE "
      "event_object_schema = {} AND event_object_table = {} AND trigger_name NOT LIKE 'trailspan%'",
      quote_text(table.schema), quote_text(table.name)));
  for (const auto& row : triggers.rows) {
    if (to_lower(spell(split_words(row[1]))).find(kReplicatVariable) != std::string::npos) continue;
    throw Error{
        {.failed = fmt::format("cannot apply to table {}", table.text()),
         .cause = fmt::format("its trigger {} would fire a second time", row[0]),
         .remedy = fmt::format("Drop it, or put its body inside IF {} IS NULL THEN ... END IF.",
                               kReplicatVariable)}};
  }
  return !triggers.rows.empty();
}

std::uint64_t count_orphans(Connection& connection, const Table& child, const ForeignKey& key) {
  std::vector<std::string> conditions;
  std::vector<std::string> matches;
  for (std::size_t i = 0; i < key.columns.size(); ++i) {
    const std::string column = "c." + quote_name(child.columns[key.columns[i]].name);
    conditions.push_back(column + " IS NOT NULL");
    matches.push_back(fmt::format("p.{} = {}", quote_name(key.parent_columns.at(i)), column));
  }
  return connection
      .execute(fmt::format(
          "SELECT count(*) FROM {} c WHERE {} AND NOT EXISTS (SELECT 1 FROM {} p WHERE {})",
          quote_table(child.name), join(conditions, " AND "), quote_table(key.parent),
          join(matches, " AND ")))
      .number();
}

}  // namespace

Definition read_definition(Connection& connection, const TableName& table) {
  if (const std::optional<std::string> body = read_table_body(connection, table))
    return Definition::parse(table, connection.engine(), *body);
  throw Error{Recovery::retry, {.failed = fmt::format("table {} has just gone", table.text())}};
}

TargetTable describe_table(Connection& connection, const Definition& table) {
  require_transactions(table);
  const std::vector<Column>& columns = table.table().columns;
  TargetTable described{.reacts = has_triggers(connection, table.table().name)};
  for (std::size_t i = 0; i < columns.size(); ++i)
    described.columns.push_back({columns[i].name, table.fields[i].is_generated});
  for (const Part& part : table.parts) {
    const auto is_nullable = [&](std::size_t i) { return columns[i].nullable; };
    // A hash serves no search.
    if (part.kind == Part::Kind::key ||
        (part.kind == Part::Kind::unique && part.is_plain && !part.sql.ends_with("USING HASH") &&
         std::ranges::none_of(part.columns, is_nullable)))
      described.unique_keys.push_back(part.columns);
  }
  return described;
}

std::vector<std::pair<TableName, std::string>> find_referrers(Connection& connection,
                                                              const TableName& table) {
  std::vector<std::pair<TableName, std::string>> found;
  const Result rows = connection.execute(fmt::format(
      "SELECT table_name, constraint_name FROM information_schema.referential_constraints WHERE "
      "constraint_schema = {0} AND unique_constraint_schema = {0} AND referenced_table_name = {1}",
      quote_text(table.schema), quote_text(table.name)));
  for (const auto& row : rows.rows) {
    if (row[0] != table.name) found.emplace_back(TableName{table.schema, row[0]}, row[1]);
  }
  return found;
}

std::vector<TableName> find_tables(Connection& connection, const TableName& name) {
  std::vector<TableName> found;
  for (const auto& database : connection.execute("SHOW DATABASES").rows) {
    if (!equal_ignoring_case(database[0], name.schema)) continue;
    const Result tables = connection.execute(fmt::format(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = {} AND "
        "lower(table_name) = lower({}) AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')",
        quote_text(database[0]), quote_text(name.name)));
    for (const auto& table : tables.rows) {
      if (equal_ignoring_case(table[0], name.name)) found.push_back({database[0], table[0]});
    }
  }
  return found;
}

std::map<std::string, std::uint64_t> count_orphans(Connection& connection,
                                                   std::span<const TableName> tables) {
  const std::set<TableName> given{tables.begin(), tables.end()};
  std::set<TableName> children = given;
  for (const TableName& table : given) {
    for (const auto& [child, key] : find_referrers(connection, table)) children.insert(child);
  }
  std::map<std::string, std::uint64_t> counts;
  for (const TableName& name : children) {
    const Definition child = read_definition(connection, name);
    for (const ForeignKey& key : child.table().foreign_keys) {
      if (!given.contains(name) && !given.contains(key.parent)) continue;
      counts[fmt::format("the foreign key from {} to {}", name.text(), key.parent.text())] +=
          count_orphans(connection, child.table(), key);
    }
  }
  return counts;
}

}  // namespace trailspan::mysql
