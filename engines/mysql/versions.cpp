#include "engines/mysql/versions.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engines/mysql/catalog.h"
#include "engines/mysql/notes.h"
#include "engines/mysql/target_table.h"
#include "engines/mysql/triggers.h"

namespace trailspan::mysql {
namespace {

const std::string kTriggerPrefix = "trailspan_version_";

// `passed` is the highest version of the other site's that no table of versions knows of.
constexpr const char* kSites = R"((
  db varbinary(255), capture varbinary(64), passed bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (db, capture)) ENGINE = InnoDB)";

// The errors are those of a missing column or table, and of a key that no longer fits.
constexpr const char* kTrigger = R"(
  AFTER {event} ON {table} FOR EACH ROW IF {replicat} IS NULL THEN BEGIN
    DECLARE trailspan_clock bigint;
    DECLARE EXIT HANDLER FOR 1054, 1136, 1146, 1264, 1265, 1292, 1301, 1366, 1406 BEGIN END;
    IF {changes} THEN
      SELECT greatest(timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(6)), coalesce(max(passed), 0) + 1)
      INTO trailspan_clock FROM trailspan.sites WHERE db = x'{database}';
      {writes}
    END IF;
  END; END IF)";

std::string tables_prefix(const std::string& database) {
  return fmt::format("versions_{:08x}_", static_cast<std::uint32_t>(checksum(database)));
}

// Each of the key's columns, by a pattern in which {0} is its number, {1} its name and {2} its
// type.
std::string for_key(const Definition& table, const std::string& pattern) {
  std::vector<std::string> parts;
  for (const std::size_t i : table.table().key) {
    parts.push_back(fmt::format(fmt::runtime(pattern), parts.size() + 1,
                                quote_name(table.table().columns[i].name),
                                table.fields[i].type.declared));
  }
  return join(parts, ", ");
}

// By their bytes, as the server decides whether to log an update.
std::string any_differs(const Definition& table, const ColumnList& columns) {
  std::vector<std::string> same;
  std::vector<std::string> stored;
  for (const std::size_t i : columns) {
    const Column& column = table.table().columns[i];
    const char* pattern = is_number(column.type)
                              ? "OLD.{0} <=> NEW.{0}"
                              : "CAST(OLD.{0} AS BINARY) <=> CAST(NEW.{0} AS BINARY)";
    // MariaDB shows a trigger the time that such a column would have got, so we look at the row.
    if (table.fields[i].updates_itself)
      pattern = "OLD.{0} <=> (SELECT {0} FROM {1} WHERE ({2}) = ({3}) LOCK IN SHARE MODE)";
    (table.fields[i].updates_itself ? stored : same)
        .push_back(fmt::format(fmt::runtime(pattern), quote_name(column.name),
                               quote_name(table.table().name.name), for_key(table, "{1}"),
                               for_key(table, "NEW.{1}")));
  }
  std::ranges::move(stored, std::back_inserter(same));
  return fmt::format("NOT ({})", join(same, " AND "));
}

std::string write_version(const Definition& table, const std::string& row) {
  return fmt::format(
      "INSERT INTO {} VALUES ({}, trailspan_clock, NULL, {}) ON DUPLICATE KEY UPDATE {}, clock = "
      "greatest(trailspan_clock, clock + 1), site = NULL, deleted = VALUES(deleted);",
      quote_table(versions_of(table.table().name)), for_key(table, row + ".{1}"), row == "OLD",
      for_key(table, "k{0} = VALUES(k{0})"));
}

// An update that changes nothing is not logged, so it must leave the version alone too.
std::string trigger_sql(const Definition& table, std::string_view event) {
  ColumnList stored;
  for (std::size_t i = 0; i < table.fields.size(); ++i) {
    if (!table.fields[i].is_generated) stored.push_back(i);
  }
  std::string writes = write_version(table, event == "DELETE" ? "OLD" : "NEW");
  if (event == "UPDATE") {
    writes = fmt::format("IF {} THEN {} END IF; {}", any_differs(table, table.table().key),
                         write_version(table, "OLD"), writes);
  }
  const TableName& name = table.table().name;
  return fmt::format(kTrigger, fmt::arg("event", event), fmt::arg("table", quote_name(name.name)),
                     fmt::arg("replicat", kReplicatVariable),
                     fmt::arg("changes", event == "UPDATE" ? any_differs(table, stored) : "TRUE"),
                     fmt::arg("database", to_hex(name.schema)), fmt::arg("writes", writes));
}

// Each with its comment, which says what key it was made for.
std::map<std::string, std::string> list_tables(Connection& connection,
                                               const std::string& condition) {
  std::map<std::string, std::string> tables;
  for (const auto& row :
       connection
           .execute("SELECT table_name, table_comment FROM information_schema.tables "
                    "WHERE table_schema = 'trailspan' AND " +
                    condition)
           .rows)
    tables[row[0]] = row[1];
  return tables;
}

std::map<std::string, std::string> list_tables(Connection& connection) {
  return list_tables(connection, fmt::format("locate('{}', table_name) = 1",
                                             tables_prefix(connection.database())));
}

std::string comment_for(const Definition& table) {
  return fmt::format("{} {:x}", table.table().key.size(), checksum(versions_body(table)));
}

// Nothing if there is no table of versions.
std::optional<std::string> read_comment(Connection& connection, const Definition& table) {
  const auto found =
      list_tables(connection, "table_name = " + quote_text(versions_of(table.table().name).name));
  if (found.empty()) return std::nullopt;
  return found.begin()->second;
}

// A key that only changes its types keeps its versions.
void make_table(Connection& connection, const Definition& table) {
  const std::string name = quote_table(versions_of(table.table().name));
  const std::string comment = comment_for(table);
  const std::optional<std::string> made_for = read_comment(connection, table);
  if (made_for == comment) return;
  if (made_for && made_for->starts_with(comment.substr(0, comment.find(' ') + 1))) {
    try {
      return run_when_unlocked(connection,
                               fmt::format("ALTER TABLE {} {}, COMMENT '{}'", name,
                                           for_key(table, "MODIFY k{0} {2} NOT NULL"), comment));
    } catch (const DatabaseError& error) {
      if (error.recovery() == Recovery::retry) throw;
    }
  }
  run_when_unlocked(
      connection, fmt::format("DROP TABLE IF EXISTS {0}; CREATE TABLE {0} {1} COMMENT '{2}'", name,
                              versions_body(table), comment));
}

// Each by its name, which stands for its text.
std::map<std::string, std::string> triggers_for(const Definition& table) {
  std::map<std::string, std::string> triggers;
  for (const char* event : {"INSERT", "UPDATE", "DELETE"}) {
    const std::string sql = trigger_sql(table, event);
    triggers[fmt::format("{}{:016x}", kTriggerPrefix, checksum(sql))] = sql;
  }
  return triggers;
}

// One whose table has been renamed still has the name that a new table's may need.
void make_triggers(Connection& connection, const Definition& table, std::vector<Trigger>& present) {
  auto missing =
      versions_body(table).empty() ? decltype(triggers_for(table)){} : triggers_for(table);
  std::erase_if(present, [&](const Trigger& each) {
    const bool is_stale = each.table == table.table().name.name ? missing.erase(each.name) == 0
                                                                : missing.contains(each.name);
    if (is_stale) run_when_unlocked(connection, "DROP TRIGGER IF EXISTS " + quote_name(each.name));
    return is_stale;
  });
  for (const auto& [name, sql] : missing)
    run_when_unlocked(connection, fmt::format("CREATE TRIGGER {} {}", name, sql));
}

// The site's extract and its replicat both mend its versions. The lock goes with the session.
Connection connect_alone(const DatabaseAddress& address) {
  Connection connection{address};
  while (connection
             .execute(fmt::format("SELECT get_lock('trailspan {}', 5)",
                                  tables_prefix(connection.database())))
             .number() == 0) {
  }
  return connection;
}

bool is_site(Connection& connection) {
  return has_own_table(connection, "sites") &&
         !connection.execute("SELECT 1 FROM trailspan.sites WHERE db = database()").rows.empty();
}

}  // namespace

TableName versions_of(const TableName& table) {
  return {std::string{mapping::kOwnSchema},
          fmt::format("{}{:016x}", tables_prefix(table.schema), checksum(table.name))};
}

std::string versions_body(const Definition& table) {
  const auto key =
      std::ranges::find(table.parts, Definition::Part::Kind::key, &Definition::Part::kind);
  if (table.table().key.empty() || !key->is_plain) return {};
  return fmt::format(
      "({}, `clock` bigint NOT NULL, `site` bigint, `deleted` tinyint NOT NULL, PRIMARY KEY ({})) "
      "ENGINE=InnoDB",
      for_key(table, "`k{0}` {2} NOT NULL"), for_key(table, "`k{0}`"));
}

void require_no_cascade(const Definition& table) {
  for (const ForeignKey& key : table.table().foreign_keys) {
    const auto acts = [](const std::string& action) {
      return action == "CASCADE" || action == "SET NULL";
    };
    if (!acts(key.on_update) && !acts(key.on_delete)) continue;
    throw Error{
        {.failed =
             fmt::format("table {} cannot be written at two sites", table.table().name.text()),
         .cause = "its foreign key cascades, which fires no trigger and so leaves no version",
         .remedy = "Have the application change the children itself, or leave the table out."}};
  }
}

void require_own_numbers(Connection& connection, int site) {
  if (connection
          .execute(fmt::format("SELECT @@global.auto_increment_increment % 2 = 0 AND "
                               "@@global.auto_increment_offset % 2 = {}",
                               site % 2))
          .number() != 0)
    return;
  throw Error{
      {.failed = fmt::format("{} cannot be a two-way site", connection.name()),
       .cause = "AUTO_INCREMENT would give out the same numbers at both sites",
       .remedy = fmt::format("Run SET GLOBAL auto_increment_increment = 2, GLOBAL "
                             "auto_increment_offset = {}, put that into its configuration too, and "
                             "have the application connect again.",
                             site)}};
}

void keep_versions(const DatabaseAddress& address, const CaptureName& capture,
                   const mapping::Rules& tables) {
  Connection connection = connect_alone(address);
  require_own_numbers(connection, tables.two_way_site);
  create_own_table(connection, "sites", kSites);
  if (connection
          .execute(fmt::format("SELECT 1 FROM trailspan.sites WHERE db = database() AND "
                               "capture = '{}'",
                               capture.text))
          .rows.empty()) {
    connection.execute(fmt::format(
        "INSERT INTO trailspan.sites (db, capture) VALUES (database(), '{}')", capture.text));
  }
  std::map<std::string, std::string> unused = list_tables(connection);
  std::vector<Trigger> triggers = list_triggers(connection, kTriggerPrefix);
  for (const auto& [name, body] : Catalog::read(connection, all_tables()).tables) {
    const TableName table{connection.database(), name};
    unused.erase(versions_of(table).name);
    if (body.empty() || !tables.selects(table)) continue;
    const Definition definition = Definition::parse(table, connection.engine(), body);
    require_no_cascade(definition);
    try {
      if (!versions_body(definition).empty()) make_table(connection, definition);
      make_triggers(connection, definition, triggers);
    } catch (const DatabaseError& error) {
      // Its DDL has yet to come down the binlog, and we are called again then.
      if (error.recovery() == Recovery::retry || read_table_body(connection, table) == body) throw;
    }
  }
  for (const auto& each : unused)
    run_when_unlocked(connection, "DROP TABLE trailspan." + each.first);
}

void drop_versions(const DatabaseAddress& address, const CaptureName& capture) {
  Connection connection = connect_alone(address);
  if (!has_own_table(connection, "sites")) return;
  connection.execute(fmt::format(
      "DELETE FROM trailspan.sites WHERE db = database() AND capture = '{}'", capture.text));
  if (is_site(connection)) return;
  for (const Trigger& each : list_triggers(connection, kTriggerPrefix))
    run_when_unlocked(connection, "DROP TRIGGER " + quote_name(each.name));
  for (const auto& each : list_tables(connection))
    run_when_unlocked(connection, "DROP TABLE trailspan." + each.first);
}

std::optional<TableName> find_versions(Connection& connection, const Definition& table) {
  if (table.table().name.schema != connection.database() || versions_body(table).empty() ||
      !is_site(connection))
    return std::nullopt;
  if (read_comment(connection, table) != comment_for(table)) {
    Connection own = connect_alone(connection.address());
    make_table(own, table);
  }
  return versions_of(table.table().name);
}

void pass_version(Connection& connection, Version version) {
  if (!is_site(connection)) return;
  connection.execute(
      fmt::format("UPDATE trailspan.sites SET passed = greatest(passed, {}) WHERE db = database()",
                  static_cast<std::int64_t>(version)));
}

void forget_versions(Connection& connection, Version before) {
  for (const auto& each : list_tables(connection)) {
    // A delete waits for every row that another session has locked, and a read for none.
    const std::string old = fmt::format("FROM trailspan.{} WHERE clock < {}", each.first,
                                        static_cast<std::int64_t>(before));
    if (!connection.execute("SELECT 1 " + old + " LIMIT 1").rows.empty())
      connection.execute("DELETE " + old + " LIMIT 1000000");
  }
}

}  // namespace trailspan::mysql
