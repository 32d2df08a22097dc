// The engines that the contract suite runs against. A new engine adds a line to each function.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "common/trail/moment.h"
#include "tests/support/mysql.h"
#include "tests/support/postgres.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {

// TRAILSPAN_TEST_ENGINE leaves only the cases in which that one takes part.
inline bool is_chosen(const std::string& engine) {
  const char* const chosen = secure_getenv("TRAILSPAN_TEST_ENGINE");
  return chosen == nullptr || engine == chosen;
}

inline std::vector<std::string> engine_names() {
  std::vector<std::string> names = mysql_flavours();
  names.insert(names.begin(), {"postgres", "sqlite"});
  std::erase_if(names, [](const std::string& name) { return !is_chosen(name); });
  return names;
}

// MySQL shares nearly all its code with MariaDB, so it meets only itself.
inline std::vector<std::pair<std::string, std::string>> engine_pairs() {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const char* source : {"postgres", "sqlite", "mariadb"}) {
    for (const char* target : {"postgres", "sqlite", "mariadb"}) {
      if (is_chosen(source) || is_chosen(target)) pairs.emplace_back(source, target);
    }
  }
  if (std::ranges::count(engine_names(), "mysql") > 0) pairs.emplace_back("mysql", "mysql");
  return pairs;
}

inline bool is_mysql(const std::string& engine) { return engine == "mariadb" || engine == "mysql"; }

// After all that has been committed, and before all that will be.
inline std::string time_between_commits(const std::string& engine) {
  if (engine != "mariadb") return trail::format_commit_time(wall_clock());
  // Its commit times are whole seconds.
  const Timestamp next = std::chrono::ceil<std::chrono::seconds>(wall_clock());
  wait_until("the next second has begun", [&] { return wall_clock() > next + 5ms; });
  return trail::format_commit_time(next - 1us);
}

enum class Side : std::uint8_t { source, target };

// An empty database, dropped when the last pointer to it goes.
inline std::shared_ptr<Database> create_database(const std::string& engine, Side side) {
  if (engine == "sqlite") return std::make_shared<SqliteDatabase>();
  if (is_mysql(engine)) {
    return (side == Side::source ? shared_source_server(engine) : shared_target_server(engine))
        .create_database(MysqlDatabase::Manner::standard);
  }
  PostgresServer& server = side == Side::source ? shared_source_server() : shared_target_server();
  return {server.create_database().release(), [&server](PostgresDatabase* created) {
            const std::unique_ptr<PostgresDatabase> owned{created};
            server.drop_database(owned->name());
          }};
}

}  // namespace trailspan::test
