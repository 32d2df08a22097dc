// The engines that the contract suite runs against. A new engine adds a line to each function.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/postgres.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {

inline std::vector<std::string> engine_names() { return {"postgres", "sqlite"}; }

enum class Side : std::uint8_t { source, target };

// An empty database, dropped when the last pointer to it goes.
inline std::shared_ptr<Database> create_database(const std::string& engine, Side side) {
  if (engine == "sqlite") return std::make_shared<SqliteDatabase>();
  PostgresServer& server = side == Side::source ? shared_source_server() : shared_target_server();
  return {server.create_database().release(), [&server](PostgresDatabase* created) {
            const std::unique_ptr<PostgresDatabase> owned{created};
            server.drop_database(owned->name());
          }};
}

}  // namespace trailspan::test
