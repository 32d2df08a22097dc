// Puts our own triggers on the application's tables, with as little waiting as the server allows.
#pragma once

#include <string>
#include <vector>

#include "engines/mysql/connection.h"

namespace trailspan::mysql {

struct Trigger {
  std::string name;
  std::string table;
  std::string event;
};

// Those of the connection's database whose names begin so.
std::vector<Trigger> list_triggers(Connection& connection, const std::string& prefix);

// The application's statements would queue behind DDL that waits for a lock, and lose any deadlock
// with it. So this asks again and again, for half a minute.
void run_when_unlocked(Connection& connection, const std::string& sql);

}  // namespace trailspan::mysql
