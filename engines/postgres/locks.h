// Takes locks on the application's tables without holding it up.
#pragma once

#include <functional>
#include <string>

#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// The application queues behind a lock that we wait for, so we never wait long at a time. It is
// also less than the default deadlock_timeout, which makes us the one to give way.
inline constexpr const char* kShortLockTimeout = "SET lock_timeout = '500ms'";

// Repeats a statement until it gets its lock on the table of that OID. Give each table a
// transaction of its own, so as never to hold one lock while waiting for another.
Result run_when_unlocked(Connection& connection, const std::string& table_id,
                         const std::string& failed, const std::function<Result()>& run);

}  // namespace trailspan::postgres
