#include "engines/postgres/locks.h"

#include <fmt/core.h>

#include "common/base/descriptor.h"

namespace trailspan::postgres {
namespace {

constexpr Duration kLockPatience = 30s;

}  // namespace

Result run_when_unlocked(Connection& connection, const std::string& table_id,
                         const std::string& failed, const std::function<Result()>& run) {
  for (const Instant deadline = now() + kLockPatience; now() < deadline;) {
    try {
      return run();
    } catch (const DatabaseError& error) {
      if (error.state() != sqlstate::kLockNotAvailable) throw;
    }
    wait_readable(-1, 500ms);  // lets the application catch up
  }
  const Result holders = connection.execute(
      "SELECT string_agg(DISTINCT coalesce(pid::text, 'prepared'), ', ') FROM pg_locks "
      "WHERE relation = $1 AND granted",
      {table_id});
  throw Error{{.failed = failed,
               .cause = fmt::format("open transactions hold it (sessions: {})", holders.text()),
               .remedy = "Repeat the command when they have ended."}};
}

}  // namespace trailspan::postgres
