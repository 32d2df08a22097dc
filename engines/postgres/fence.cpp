#include "engines/postgres/fence.h"

#include <fmt/core.h>

#include "common/base/descriptor.h"
#include "engines/postgres/locks.h"

namespace trailspan::postgres {
namespace {

// A partition needs a trigger of its own, for the statements that name it.
constexpr const char* kUnfenced = R"(
  SELECT c.oid, c.oid::regclass, n.nspname, c.relname, rn.nspname, root.relname
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
  JOIN pg_namespace rn ON rn.oid = root.relnamespace
  WHERE c.relkind IN ('r', 'p') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
    AND NOT EXISTS (SELECT FROM pg_trigger WHERE (tgrelid, tgname, tgenabled) = (c.oid, $1, 'O')))";

constexpr const char* kFenced =
    "SELECT tgrelid, tgrelid::regclass FROM pg_trigger WHERE tgname = $1";

// Those of $2, or all if that is empty. One that is prepared changes its id, so those all count.
constexpr const char* kWriters = R"(
  SELECT array_agg(DISTINCT virtualtransaction),
         string_agg(DISTINCT coalesce(pid::text, 'prepared'), ', ')
  FROM pg_locks JOIN pg_trigger ON (tgrelid, tgname) = (relation, $1)
  WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND mode IN ('RowExclusiveLock', 'AccessExclusiveLock')
    AND ($2::text[] = '{}' OR virtualtransaction = ANY ($2) OR pid IS NULL))";

constexpr const char* kRefuse = R"(
  RAISE read_only_sql_transaction USING
    MESSAGE = format('cannot write to %I.%I, since this database is not the live side', TG_TABLE_SCHEMA, TG_TABLE_NAME),
    HINT = 'Trailspan has switched over. Connect to the other database.';)";

// Fences the tables that replicats create from here on.
constexpr const char* kExtend = R"(
  CREATE FUNCTION {0}.extend() RETURNS event_trigger LANGUAGE plpgsql
  SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
  DECLARE
    created text;
  BEGIN
    FOR created IN SELECT DISTINCT object_identity FROM pg_event_trigger_ddl_commands()
                   WHERE command_tag = 'CREATE TABLE' AND schema_name NOT IN ('pg_temp', 'trailspan') LOOP
      EXECUTE format({1}, created);
    END LOOP;
  END $$;
  CREATE EVENT TRIGGER {0} ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION {0}.extend();
  ALTER EVENT TRIGGER {0} ENABLE REPLICA)";

// All triggers call one function, so replacing that opens or closes them at once, with no lock.
class TriggerFence final : public Fence {
 public:
  TriggerFence(const DatabaseAddress& address, const CaptureName& capture)
      : connection_{address, "trailspan"}, name_{capture.text + "_fence"} {
    connection_.execute(kShortLockTimeout);
    connection_.execute("SET trailspan.busy = on");  // our DDL is not for the event triggers
  }

  void build(const mapping::Rules& tables) override {
    if (!exists()) {
      const bool is_superuser = connection_.execute("SHOW is_superuser").text() == "on";
      connection_.execute(
          fmt::format("CREATE SCHEMA {}; {}; {}", name_, guard(""),
                      is_superuser ? fmt::format(kExtend, name_, quote_text(trigger("%s"))) : ""));
    }
    const Result rows = connection_.execute(kUnfenced, {name_});
    for (int row = 0; row < rows.rows(); ++row) {
      if (tables.taken_as({rows.text(row, 2), rows.text(row, 3)},
                          TableName{rows.text(row, 4), rows.text(row, 5)})) {
        alter(rows, row, trigger(rows.text(row, 1)));
      }
    }
  }

  // A session sees the new function once it takes a lock. Only those that hold one may not.
  void close(Instant deadline) override {
    set_guard(kRefuse);
    const std::string earlier = connection_.execute(kWriters, {name_, "{}"}).text();
    if (earlier.empty()) return;
    for (;; wait_readable(-1, 2ms)) {
      const std::string sessions = connection_.execute_often(kWriters, {name_, earlier}).text(0, 1);
      if (sessions.empty()) return;
      if (now() < deadline) continue;
      throw Error{{.failed = fmt::format("cannot stop the writes to {}", connection_.name()),
                   .cause = fmt::format(
                       "transactions that have written are still open (sessions: {})", sessions),
                   .remedy = "Repeat the command when they have ended."}};
    }
  }

  void open() override {
    if (exists()) set_guard("");
  }

  bool remove() override {
    if (!exists()) return false;
    set_guard("");
    connection_.execute(fmt::format("DROP FUNCTION IF EXISTS {}.extend() CASCADE", name_));
    const Result rows = connection_.execute(kFenced, {name_});
    for (int row = 0; row < rows.rows(); ++row)
      alter(rows, row, fmt::format("DROP TRIGGER {} ON {}", name_, rows.text(row, 1)));
    connection_.execute(fmt::format("DROP FUNCTION {0}.guard; DROP SCHEMA {0}", name_));
    return true;
  }

 private:
  bool exists() {
    return connection_.execute("SELECT to_regnamespace($1) IS NOT NULL", {name_}).flag();
  }

  [[nodiscard]] std::string trigger(const std::string& table) const {
    return fmt::format(
        "CREATE OR REPLACE TRIGGER {0} BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON {1} "
        "EXECUTE FUNCTION {0}.guard()",
        name_, table);
  }

  [[nodiscard]] std::string guard(std::string_view body) const {
    return fmt::format(
        "CREATE OR REPLACE FUNCTION {}.guard() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN {} RETURN NULL; END $$",
        name_, body);
  }

  // Its commit waits for the disk, and so for the triggers too.
  void set_guard(std::string_view body) {
    connection_.execute("SET LOCAL synchronous_commit = on; " + guard(body));
  }

  void alter(const Result& tables, int row, const std::string& sql) {
    run_when_unlocked(
        connection_, tables.text(row, 0), "cannot change the fence of table " + tables.text(row, 1),
        [&] { return connection_.execute("SET LOCAL synchronous_commit = off; " + sql); });
  }

  Connection connection_;
  std::string name_;  // of the triggers, and of their function's schema
};

}  // namespace

std::unique_ptr<Fence> make_fence(const DatabaseAddress& address, const CaptureName& capture) {
  return std::make_unique<TriggerFence>(address, capture);
}

}  // namespace trailspan::postgres
