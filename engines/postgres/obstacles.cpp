#include "engines/postgres/obstacles.h"

#include <fmt/core.h>

#include "engines/postgres/slot.h"
#include "engines/postgres/target_table.h"

namespace trailspan::postgres {
namespace {

// Each row of these queries is a cause and a remedy.

// Capture takes one slot and one sender, and a snapshot another of each for a moment.
constexpr const char* kServer = R"(
  SELECT format('%s is %s, and %s are in use', name, setting, used),
         format('Raise it to %s or more, then restart PostgreSQL.', used + 2)
  FROM (VALUES ('max_replication_slots', (SELECT count(*) FROM pg_replication_slots)),
               ('max_wal_senders', (SELECT count(*) FROM pg_stat_replication))) AS uses (name, used)
  JOIN pg_settings USING (name) WHERE setting::int < used + 2
  UNION ALL
  SELECT 'this user may not create publications',
         format('Run GRANT CREATE ON DATABASE %I TO %I.', current_database(), current_user)
  WHERE NOT has_database_privilege(current_database(), 'CREATE')
    AND NOT EXISTS (SELECT FROM pg_publication WHERE pubname = 'trailspan_tables'))";

// After the table's name and its root's.
constexpr const char* kTables = R"(
  SELECT cause, remedy, n.nspname, c.relname, rn.nspname, root.relname
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
  JOIN pg_namespace rn ON rn.oid = root.relnamespace,
  LATERAL (VALUES
    (NOT pg_has_role(c.relowner, 'USAGE') AND NOT EXISTS (
       SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
       WHERE prrelid = c.oid AND pubname = 'trailspan_tables'),
     'only its owner may have it logged',
     format('Run GRANT %s TO %I, or have the owner run ADD TRANDATA.', c.relowner::regrole, current_user)),
    (NOT has_table_privilege(c.oid, 'SELECT'), 'this user may not read it',
     format('Run GRANT SELECT ON %s TO %I.', c.oid::regclass, current_user)),
    (row_security_active(c.oid), 'a row security policy would hide rows from the copy',
     format('Run ALTER ROLE %I BYPASSRLS as a superuser.', current_user))
  ) AS checks (fails, cause, remedy)
  WHERE fails AND c.relkind = 'r' AND c.relpersistence = 'p'
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
  ORDER BY 3, 4)";

constexpr const char* kTarget = R"(
  WITH found AS (
    SELECT n.oid AS schema, c.oid AS rel FROM (SELECT) AS one
    LEFT JOIN pg_namespace n ON nspname = $1
    LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = $2)
  SELECT cause, remedy FROM found, LATERAL (VALUES
    ((schema IS NULL OR to_regnamespace('trailspan') IS NULL)
       AND NOT has_database_privilege(current_database(), 'CREATE'),
     'this user may not create schemas',
     format('Run GRANT CREATE ON DATABASE %I TO %I.', current_database(), current_user)),
    (rel IS NULL AND NOT has_schema_privilege(schema, 'CREATE'),
     format('this user may not create tables in schema %s', $1),
     format('Run GRANT CREATE ON SCHEMA %I TO %I.', $1, current_user)),
    ((SELECT NOT bool_and(has_table_privilege(rel, each))
      FROM unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE}'::text[]) AS each),
     format('this user lacks privileges on table %s.%s', $1, $2),
     format('Run GRANT ALL ON %I.%I TO %I.', $1, $2, current_user))
  ) AS checks (fails, cause, remedy) WHERE fails)";

constexpr const char* kHasOrGetsHook = R"(
  SELECT bool_and(rolsuper) FROM pg_roles WHERE rolname = current_user
    OR oid IN (SELECT nspowner FROM pg_namespace WHERE nspname = 'trailspan'))";

Error obstacle(std::string failed, const Result& rows, int row) {
  return Error{
      {.failed = std::move(failed), .cause = rows.text(row, 0), .remedy = rows.text(row, 1)}};
}

}  // namespace

// Tries what only such a user may do, since hosted services grant it in ways of their own.
void require_replication_role(Connection& connection) {
  try {
    connection.execute("SELECT pg_drop_replication_slot('trailspan_no_such_slot')");
  } catch (const DatabaseError& error) {
    if (error.state() != sqlstate::kInsufficientPrivilege) return;
    throw Error{{.failed = fmt::format("cannot capture from {}", connection.name()),
                 .cause = "this user may not use replication slots",
                 .remedy = fmt::format("Run ALTER ROLE {} REPLICATION as a superuser.",
                                       connection.execute("SELECT current_user::regrole").text())}};
  }
}

// Only the event trigger can keep the row triggers from failing after DDL.
void require_superuser_for_versions(Connection& connection) {
  if (connection.execute(kHasOrGetsHook).flag()) return;
  throw Error{{.failed = fmt::format("cannot make {} a two-way site", connection.name()),
               .cause = "its triggers must follow DDL, and only a superuser can have them do so",
               .remedy = "Log in as a superuser, who must also own any schema trailspan there."}};
}

std::vector<Error> find_source_obstacles(Connection& connection, const mapping::Rules& rules) {
  std::vector<Error> found;
  std::vector requirements{require_logical_decoding, require_replication_role};
  if (rules.two_way_site != 0) requirements.push_back(require_superuser_for_versions);
  for (const auto require : requirements) {
    try {
      require(connection);
    } catch (const Error& error) {
      found.push_back(error);
    }
  }
  const Result server = connection.execute(kServer);
  for (int row = 0; row < server.rows(); ++row)
    found.push_back(
        obstacle(fmt::format("cannot capture from {}", connection.name()), server, row));
  const Result tables = connection.execute(kTables);
  for (int row = 0; row < tables.rows(); ++row) {
    const TableName table{tables.text(row, 2), tables.text(row, 3)};
    if (rules.taken_as(table, TableName{tables.text(row, 4), tables.text(row, 5)})) {
      found.push_back(
          obstacle(fmt::format("cannot replicate table {}", table.text()), tables, row));
    }
  }
  return found;
}

std::optional<Error> find_target_obstacle(Connection& connection, const TableName& table) {
  const Result rows = connection.execute_often(kTarget, {table.schema, table.name});
  if (rows.rows() == 0) return std::nullopt;
  return obstacle(fmt::format("cannot apply to {}", connection.name()), rows, 0);
}

}  // namespace trailspan::postgres
