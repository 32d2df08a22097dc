#include "engines/postgres/retention.h"

namespace trailspan::postgres {
namespace {

constexpr const char* kSlots = R"(
  SELECT slot_name, pg_wal_lsn_diff(pg_current_wal_insert_lsn(), restart_lsn)::bigint, active,
         pg_size_bytes(current_setting('max_slot_wal_keep_size'))
  FROM pg_replication_slots WHERE restart_lsn IS NOT NULL)";

// Those of every database hold a slot back. Without pg_monitor, other users' have no time.
constexpr const char* kWriters = R"(
  SELECT id, (extract(epoch FROM coalesce(since, now())) * 1000000)::bigint, owner FROM (
    SELECT backend_xid::text, xact_start,
           format('session %s of %s on %s', pid, usename, datname)
    FROM pg_stat_activity WHERE backend_xid IS NOT NULL
    UNION ALL
    SELECT transaction::text, prepared, format('prepared as %L by %s', gid, owner)
    FROM pg_prepared_xacts
  ) AS writers (id, since, owner) ORDER BY since)";

}  // namespace

Retention read_retention(Connection& connection, const CaptureName& capture) {
  Retention retention;
  const Result slots = connection.execute(kSlots);
  for (int row = 0; row < slots.rows(); ++row) {
    const auto bytes = static_cast<std::uint64_t>(slots.integer(row, 1));
    if (slots.text(row, 0) == capture.text) {
      retention.bytes = bytes;
      if (const std::int64_t limit = slots.integer(row, 3); limit > 0) retention.limit = limit;
    } else if (!slots.flag(row, 2)) {
      retention.unread[slots.text(row, 0)] = bytes;
    }
  }
  const Result writers = connection.execute(kWriters);
  for (int row = 0; row < writers.rows(); ++row)
    retention.open.push_back(
        {writers.text(row, 0), Timestamp{Duration{writers.integer(row, 1)}}, writers.text(row, 2)});
  return retention;
}

}  // namespace trailspan::postgres
