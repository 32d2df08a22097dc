#include "engines/mysql/triggers.h"

#include <fmt/format.h>

namespace trailspan::mysql {
namespace {

constexpr Duration kLongestWait = 30s;

}  // namespace

std::vector<Trigger> list_triggers(Connection& connection, const std::string& prefix) {
  const Result found = connection.execute(
      fmt::format("SELECT trigger_name, event_object_table, event_manipulation FROM "
                  "information_schema.triggers WHERE trigger_schema = database() AND locate({}, "
                  "trigger_name) = 1",
                  quote_text(prefix)));
  std::vector<Trigger> triggers;
  triggers.reserve(found.rows.size());
  for (const auto& row : found.rows) triggers.push_back({row[0], row[1], row[2]});
  return triggers;
}

void run_when_unlocked(Connection& connection, const std::string& sql) {
  // MySQL cannot be told not to wait at all.
  connection.execute(fmt::format("SET lock_wait_timeout = {}", connection.is_mariadb() ? 0 : 1));
  for (const Instant deadline = now() + kLongestWait;; wait_readable(-1, 1ms)) {
    try {
      connection.execute(sql);
      return;
    } catch (const DatabaseError& error) {
      if (!error.is_about_locks() || now() > deadline) throw;
    }
  }
}

}  // namespace trailspan::mysql
