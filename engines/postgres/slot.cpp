#include "engines/postgres/slot.h"

#include <fmt/core.h>

#include "common/base/descriptor.h"
#include "common/base/stop.h"

namespace trailspan::postgres {
namespace {

constexpr int kFirstWithFailoverSlots = 170000;
constexpr Duration kPatience = 500ms;
constexpr Duration kLongestWait = 5s;

constexpr const char* kOldestWriter = R"(
  SELECT who, (extract(epoch FROM clock_timestamp() - since) * 1000)::bigint FROM (
    SELECT format('session %s, open since %s', pid, date_trunc('second', xact_start)), xact_start
    FROM pg_stat_activity WHERE backend_xid IS NOT NULL
    UNION ALL
    SELECT format('prepared transaction %L', gid), prepared FROM pg_prepared_xacts
    UNION ALL
    SELECT 'a transaction that has since ended', NULL
  ) AS writers (who, since) ORDER BY since LIMIT 1)";

}  // namespace

bool Slot::exists() {
  return connection_
             .execute(
                 "SELECT FROM pg_replication_slots "
                 "WHERE slot_name = $1 AND database = current_database()",
                 {name()})
             .rows() > 0;
}

bool Slot::create() {
  if (exists()) return false;
  // A failover slot is copied to standbys that ask for it, so capture can outlive this server.
  const bool failover = connection_.server_version() >= kFirstWithFailoverSlots;
  try {
    connection_.execute(fmt::format("SELECT set_config('lock_timeout', '30s', true), "
                                    "pg_create_logical_replication_slot($1, 'pgoutput'{})",
                                    failover ? ", failover => true" : ""),
                        {name()});
  } catch (const DatabaseError& error) {
    if (error.state() != sqlstate::kLockNotAvailable) throw;
    throw Error{
        {.failed = fmt::format("cannot create a slot on {}", connection_.name()),
         .cause = fmt::format("it has to wait for {}", connection_.execute(kOldestWriter).text()),
         .remedy = "Try again when that transaction has ended."}};
  }
  return true;
}

bool Slot::drop() {
  if (!exists()) return false;
  await_release();
  connection_.execute("SELECT pg_drop_replication_slot($1)", {name()});
  return true;
}

Slot::State Slot::inspect(Lsn position) {
  const Result row = connection_.execute(
      "SELECT confirmed_flush_lsn, restart_lsn, pg_current_wal_flush_lsn(), wal_status = 'lost' "
      "FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()",
      {name()});
  const auto broken = [&](const std::string& how) {
    return broken_history(connection_, fmt::format("its replication slot {} {}", name(), how));
  };
  if (row.rows() == 0) throw broken("is missing");
  if (row.flag(0, 3)) throw broken("has lost its log, most likely to max_slot_wal_keep_size");
  const State state{parse_lsn(row.text(0, 0)), parse_lsn(row.text(0, 1)),
                    parse_lsn(row.text(0, 2))};
  if (state.confirmed > position) {
    throw broken(fmt::format("was recreated or advanced: it is at {}, and the trail ends at {}",
                             to_text(state.confirmed), to_text(position)));
  }
  return state;
}

void Slot::advance(Lsn lsn) {
  connection_.execute("SELECT pg_replication_slot_advance($1, $2)", {name(), to_text(lsn)});
}

void Slot::await_release() {
  const Instant began = now();
  for (Duration pause = 1ms;; pause = std::min<Duration>(pause * 2, 100ms)) {
    const Result user = connection_.execute(
        "SELECT active_pid, application_name = $1 FROM pg_replication_slots "
        "LEFT JOIN pg_stat_activity ON pid = active_pid WHERE slot_name = $1::name AND active",
        {name()});
    if (user.rows() == 0) return;
    // The server may not notice for minutes that an earlier session of ours is gone.
    if (now() - began > kPatience && user.flag(0, 1)) {
      connection_.execute("SELECT pg_terminate_backend($1)", {user.text()});
    }
    if (now() - began > kLongestWait) {
      throw Error{Recovery::retry,
                  {.failed = fmt::format("cannot use replication slot {}", name()),
                   .cause = fmt::format("server process {} is using it", user.text()),
                   .remedy = "End that session; nothing else may read this slot."}};
    }
    wait_readable(stop_descriptor(), pause);
    throw_if_stop_requested();
  }
}

LogSnapshot::LogSnapshot(Connection& control, Duration patience) {
  require_logical_decoding(control);
  // One that has already been open for so long is not likely to end while we wait.
  if (control.execute(kOldestWriter).integer(0, 1) * 1ms < patience) {
    try {
      replication_.emplace(control.address(), "trailspan snapshot", Protocol::replication);
      replication_->execute(fmt::format("SET lock_timeout = {}", patience / 1ms));
      const Result slot =
          replication_->execute(fmt::format("CREATE_REPLICATION_SLOT snapshot_trailspan_{:x} "
                                            "TEMPORARY LOGICAL pgoutput (SNAPSHOT 'export')",
                                            random_number()));
      name_ = slot.text(0, 2);
      // A commit that starts at the slot's own position is the first one that is not in it.
      csn_ = to_text(Lsn{static_cast<std::uint64_t>(parse_lsn(slot.text(0, 1))) - 1});
      return;
    } catch (const DatabaseError& error) {
      if (error.state() != sqlstate::kLockNotAvailable) throw;
    }
  }
  throw Error{Recovery::retry,
              {.failed = fmt::format("cannot take a snapshot of {}", control.name()),
               .cause = fmt::format("it has to wait for {}", control.execute(kOldestWriter).text()),
               .remedy = "Try again when that transaction has ended."}};
}

void require_logical_decoding(Connection& connection) {
  const Result row = connection.execute("SELECT current_setting('wal_level'), pg_is_in_recovery()");
  const std::string failed = fmt::format("cannot capture from {}", connection.name());
  if (row.text() != "logical") {
    throw Error{{.failed = failed,
                 .cause = fmt::format("wal_level is '{}', and capture needs 'logical'", row.text()),
                 .remedy = "Run ALTER SYSTEM SET wal_level = logical, then restart PostgreSQL."}};
  }
  if (row.flag(0, 1)) {
    throw Error{
        Recovery::retry,
        {.failed = failed, .cause = "it is a standby", .remedy = "Connect to the primary."}};
  }
}

}  // namespace trailspan::postgres
