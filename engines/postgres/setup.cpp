#include "engines/postgres/setup.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "engines/postgres/locks.h"
#include "engines/postgres/obstacles.h"
#include "engines/postgres/outline.h"
#include "engines/postgres/retention.h"
#include "engines/postgres/slot.h"

namespace trailspan::postgres {
namespace {

constexpr const char* kInstallation =
#include "capture.sql.inc"
#include "parts.sql.inc"
// This one needs the table of the one before.
#include "ddl.sql.inc"
#include "hooks.sql.inc"
#include "versions.sql.inc"
    ;

// Being logged changes a table's own row, and none of these.
constexpr const char* kSchemaVersion = R"(
  WITH schemas AS (SELECT oid FROM pg_namespace WHERE nspname !~ '^pg_|^information_schema$|^trailspan$'),
  relations AS (SELECT oid, relname, relnamespace FROM pg_class WHERE relnamespace IN (TABLE schemas))
  SELECT sum(hashtextextended(version, 0)) FROM (
    SELECT relations::text FROM relations
    UNION ALL SELECT xmin::text FROM pg_attribute WHERE attrelid IN (SELECT oid FROM relations)
    UNION ALL SELECT xmin::text FROM pg_trigger WHERE tgrelid IN (SELECT oid FROM relations)
                AND tgname !~ '^trailspan_version_'
    UNION ALL SELECT xmin::text FROM pg_constraint WHERE connamespace IN (TABLE schemas)
    UNION ALL SELECT xmin::text FROM pg_proc WHERE pronamespace IN (TABLE schemas)
    UNION ALL SELECT xmin::text FROM pg_type WHERE typnamespace IN (TABLE schemas)
    UNION ALL SELECT xmin::text FROM pg_rewrite UNION ALL SELECT xmin::text FROM pg_enum
    UNION ALL SELECT xmin::text FROM pg_sequence) AS versions (version))";

constexpr const char* kMatchingTables = R"(
  SELECT c.oid, nspname || '.' || relname, trailspan.is_listed(c.oid), relpersistence = 'u'
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'r' AND relpersistence <> 't' AND trailspan.is_user_schema(nspname)
    AND (relispartition OR nspname ~ $1 AND relname ~ $2) AND trailspan.matches(c.oid, $1, $2)
  ORDER BY 2)";

// A partitioned table is logged as well as the least of its partitions.
constexpr const char* kLogging = R"(
  SELECT nspname, root.relname,
         bool_and(c.oid IN (SELECT prrelid FROM pg_publication_rel JOIN pg_publication p
                            ON p.oid = prpubid WHERE pubname = 'trailspan_tables')),
         bool_and(c.relreplident = 'f')
  FROM pg_class c JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
  JOIN pg_namespace n ON n.oid = root.relnamespace
  WHERE c.relkind = 'r' AND nspname ~ $1 AND root.relname ~ $2 AND nspname !~ '^pg_'
    AND nspname NOT IN ('information_schema', 'trailspan')
  GROUP BY 1, 2)";

constexpr const char* kNameExists = R"(
  SELECT FROM pg_namespace n WHERE nspname ~ $1 AND ($3 OR EXISTS (
    SELECT FROM pg_class WHERE relnamespace = n.oid AND relkind IN ('r', 'p') AND relname ~ $2)))";

// Matches what the pattern matches, for the event trigger to use.
std::string to_regex(const mapping::NamePattern& pattern) {
  std::string regex = "^";
  for (const char c : pattern.text) {
    const auto byte = static_cast<unsigned char>(c);
    if (!pattern.quoted && (c == '*' || c == '?')) {
      regex += c == '*' ? ".*" : ".";
    } else if (!pattern.quoted && std::isalpha(byte) != 0) {
      regex += fmt::format("[{}{}]", to_lower({&c, 1}), to_upper({&c, 1}));
    } else {
      if (std::ispunct(byte) != 0) regex += '\\';
      regex += c;
    }
  }
  return regex + "$";
}

class PostgresSetup final : public SourceSetup {
 public:
  explicit PostgresSetup(const DatabaseAddress& address) : connection_{address, "trailspan"} {
    connection_.execute(kShortLockTimeout);
  }

  std::string label() override {
    return connection_.execute("SELECT current_user || '@' || current_database()").text();
  }

  std::string identity() override {
    // A server that was cloned from another shares its identifier, but not its start.
    return connection_
        .execute(
            "SELECT concat_ws(' ', system_identifier, pg_postmaster_start_time(), "
            "current_database()) FROM pg_control_system()")
        .text();
  }

  std::string schema_version() override { return connection_.execute(kSchemaVersion).text(); }

  std::vector<Error> find_obstacles(const mapping::Rules& tables) override {
    return find_source_obstacles(connection_, tables);
  }

  void add_trandata(const mapping::TablePattern& tables, BeforeImage image,
                    const Print& print) override {
    require_logical_decoding(connection_);
    const Result found = connection_.execute(
        kNameExists, {to_regex(tables.schema), to_regex(tables.table), flag(tables.is_wildcard())});
    if (found.rows() == 0) {
      throw Error{{.failed = fmt::format("cannot log {}", tables.spelling()),
                   .cause = fmt::format("{} has no such {}", connection_.name(),
                                        tables.is_wildcard() ? "schema" : "table"),
                   .remedy = "Correct the name, or log in to the right database."}};
    }
    install(print);
    log_tables(tables, "", image, 0, print);
  }

  void delete_trandata(const mapping::TablePattern& tables, const Print& print) override {
    if (!is_installed() || forget("pattern = $1 AND owner = ''", tables.spelling()) == 0) {
      throw Error{{.failed = fmt::format("logging was never added for {}", tables.spelling()),
                   .remedy = "Name the tables as the ADD command did."}};
    }
    print(fmt::format("Logging is removed for {}, unless an extract still needs it.",
                      tables.spelling()));
  }

  void register_capture(const CaptureName& capture, const mapping::Rules& tables,
                        const Print& print) override {
    require_logical_decoding(connection_);
    require_replication_role(connection_);
    // The publications must be older than the slot, which reads them as of each change.
    log_tables(capture, tables, print);
    Slot{connection_, capture}.create();
  }

  void log_tables(const CaptureName& capture, const mapping::Rules& tables,
                  const Print& print) override {
    const bool may_change = !is_installed() || may_change_logging();
    if (tables.two_way_site != 0) require_superuser_for_versions(connection_);
    if (may_change) install(print);
    for (const mapping::Rule& rule : tables.included) {
      // Of statements for the same tables, any that wants whole rows gets them.
      const bool wants_rows = std::ranges::any_of(tables.included, [&](const mapping::Rule& each) {
        return each.old_values.are_wanted() && each.source.spelling() == rule.source.spelling();
      });
      if (may_change) {
        log_tables(rule.source, capture.text,
                   wants_rows ? BeforeImage::whole_row : BeforeImage::key, tables.two_way_site,
                   print);
      } else if (wants_rows) {
        require_whole_rows(rule.source);
      }
    }
  }

  bool unregister_capture(const CaptureName& capture) override {
    const bool dropped = Slot{connection_, capture}.drop();
    if (is_installed() && may_change_logging()) forget("owner = $1", capture.text);
    return dropped;
  }

  SourcePosition position_now(const CaptureName& /*capture*/,
                              std::string_view /*last_csn*/) override {
    Position position = current_position(connection_);
    position.lsn = parse_lsn(connection_.execute("SELECT pg_current_wal_insert_lsn()").text());
    // Were the log not flushed that far, a crash could put later commits before our position.
    emit_marker(connection_, Marker{});
    return position.encode();
  }

  std::optional<LogStart> earliest(const CaptureName& capture) override {
    Slot slot{connection_, capture};
    if (!slot.exists()) return std::nullopt;
    Position position = current_position(connection_);
    position.lsn = slot.inspect(Lsn{UINT64_MAX}).confirmed;
    return LogStart{position.encode(), to_text(position.lsn)};
  }

  Retention retention(const CaptureName& capture) override {
    return read_retention(connection_, capture);
  }

  std::map<TableName, std::optional<BeforeImage>> logging(
      const mapping::TablePattern& tables) override {
    std::map<TableName, std::optional<BeforeImage>> found;
    const Result rows =
        connection_.execute(kLogging, {to_regex(tables.schema), to_regex(tables.table)});
    for (int row = 0; row < rows.rows(); ++row) {
      auto& image = found[{rows.text(row, 0), rows.text(row, 1)}];
      if (rows.flag(row, 2)) image = rows.flag(row, 3) ? BeforeImage::whole_row : BeforeImage::key;
    }
    return found;
  }

 private:
  void require_whole_rows(const mapping::TablePattern& tables) {
    for (const auto& [name, image] : logging(tables)) {
      if (image != BeforeImage::key) continue;
      throw Error{{.failed = fmt::format("cannot have whole old rows of {} logged", name.text()),
                   .cause = "this user may not change what the source logs",
                   .remedy = fmt::format("Log in as one who may, and run ADD TRANDATA {}, ALLCOLS.",
                                         tables.spelling())}};
    }
  }

  static std::string flag(bool value) { return value ? "true" : "false"; }

  bool is_installed() {
    return connection_
        .execute(
            "SELECT count(*) > 0 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE (nspname, relname) = ('trailspan', 'definitions')")
        .flag();
  }

  // If another user prepared the tables, extract's own check shows whether that covers its needs.
  bool may_change_logging() {
    return connection_.execute("SELECT has_table_privilege('trailspan.trandata', 'INSERT')").flag();
  }

  // A few to a transaction, since describing an object may lock it.
  void learn_objects() {
    for (std::string last = "0"; !last.empty();) {
      connection_.execute(
          "BEGIN; SET LOCAL lock_timeout = '30s'; SET LOCAL synchronous_commit = off");
      last = connection_.execute_often("SELECT trailspan.learn_objects($1)", {last}).text();
      connection_.execute("COMMIT");
    }
  }

  void install(const Print& print) {
    connection_.execute(
        "BEGIN; SET LOCAL lock_timeout = '30s'; "
        "SELECT pg_advisory_xact_lock(hashtext('trailspan'))");
    const bool is_new = !is_installed();
    if (is_new) {
      connection_.execute(
          fmt::format("SET LOCAL check_function_bodies = off; {} CREATE FUNCTION "
                      "trailspan.outline(oid, OUT id text, OUT facts jsonb) "
                      "RETURNS SETOF record LANGUAGE sql STABLE AS {}",
                      kInstallation, quote_text(kOutlineSql)));
    }
    connection_.execute("SELECT trailspan.install(); COMMIT");
    const bool has_hook = connection_.execute("SELECT trailspan.has_hook()").flag();
    if (has_hook) learn_objects();
    if (!is_new) return;
    if (!has_hook) {
      print(
          "Only a superuser can install the trigger that follows DDL. Without it, whole rows are "
          "logged, and each new table needs ADD TRANDATA.");
    }
    if (connection_.execute("SELECT FROM pg_publication WHERE puballtables").rows() > 0) {
      print(
          "WARNING: a publication FOR ALL TABLES now includes the tables in the schema "
          "trailspan. Create them on its subscribers too.");
    }
  }

  void log_tables(const mapping::TablePattern& tables, const std::string& owner, BeforeImage image,
                  int site, const Print& print) {
    const std::string schema = to_regex(tables.schema);
    const std::string table = to_regex(tables.table);
    connection_.execute(
        "INSERT INTO trailspan.trandata VALUES ($1, $2, $3, $4, $5, $6, nullif($7::int, 0)) "
        "ON CONFLICT (pattern, owner) DO UPDATE SET whole_row = excluded.whole_row, "
        "site = excluded.site",
        {tables.spelling(), owner, schema, table, flag(tables.is_wildcard()),
         flag(image == BeforeImage::whole_row), std::to_string(site)});
    connection_.execute("SELECT trailspan.prepare_schemas()");
    const Result rows = connection_.execute(kMatchingTables, {schema, table});
    for (int row = 0; row < rows.rows(); ++row) {
      const std::string name = rows.text(row, 1);
      const std::string outcome = prepare_table(rows.text(row, 0), name);
      if (rows.flag(row, 3)) {
        print(fmt::format("WARNING: table {} is UNLOGGED, so it cannot be captured.", name));
      } else if (outcome == "impossible") {
        print(
            fmt::format("WARNING: table {} cannot be captured: whole rows cannot be logged for a "
                        "table with a virtual generated column. Give it a primary key.",
                        name));
      } else if (owner.empty() || !rows.flag(row, 2)) {
        print(fmt::format("Logging of changes is enabled for table {} (before image: {}).", name,
                          outcome));
      }
    }
    emit_marker(connection_, Marker{});
  }

  std::string prepare_table(const std::string& id, const std::string& name) {
    // The caller ends with a marker, whose commit waits for the disk and so for this too.
    const auto prepare = [&] {
      return connection_.execute_often(
          "SELECT trailspan.prepare_table($1::oid, 'other'), "
          "set_config('synchronous_commit', 'off', true)",
          {id});
    };
    return run_when_unlocked(connection_, id, "cannot change the logging of table " + name, prepare)
        .text();
  }

  std::uint64_t forget(std::string_view condition, const std::string& value) {
    const std::uint64_t forgotten =
        connection_
            .execute(fmt::format("DELETE FROM trailspan.trandata WHERE {}", condition), {value})
            .affected();
    if (forgotten == 0 && connection_.execute("SELECT FROM trailspan.trandata").rows() > 0)
      return 0;
    connection_.execute("SELECT trailspan.prepare_schemas()");
    const Result rows = connection_.execute(
        "SELECT oid, oid::regclass FROM pg_class WHERE relkind = 'r' AND (trailspan.is_listed(oid) "
        "OR oid IN (SELECT relid FROM trailspan.identities))");
    for (int row = 0; row < rows.rows(); ++row) prepare_table(rows.text(row, 0), rows.text(row, 1));
    connection_.execute("SELECT trailspan.uninstall_if_unused()");
    emit_marker(connection_, Marker{});
    return forgotten;
  }

  Connection connection_;
};

}  // namespace

std::unique_ptr<SourceSetup> make_setup(const DatabaseAddress& address) {
  return std::make_unique<PostgresSetup>(address);
}

}  // namespace trailspan::postgres
