#include "tests/bench/pairs.h"

#include <fmt/format.h>

#include "tests/bench/figures.h"
#include "tests/support/bank.h"
#include "tests/support/mysql.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

constexpr int kTransactions = 200;
constexpr int kRowsEach = 1000;

std::shared_ptr<Database> create(const std::string& engine, PostgresServer& postgres,
                                 MysqlServer& mariadb) {
  if (engine == "sqlite") return std::make_shared<SqliteDatabase>("");
  if (engine == "mariadb") return mariadb.create_database(MysqlDatabase::Manner::standard);
  return postgres.create_database();
}

// Each transaction inserts its rows, and updates as many earlier ones.
double drain(Database& source, Database& target) {
  Pipeline pipeline{source, target};
  pipeline.on_both(
      "CREATE TABLE t (id BIGINT PRIMARY KEY, n INTEGER, note VARCHAR(32)); CREATE TABLE finish "
      "(id INTEGER PRIMARY KEY)");
  pipeline.start();
  pipeline.wait_until_caught_up();
  // SQLite keeps no log for an extract that is stopped, so the backlog waits in the trail.
  pipeline.source_home().command("STOP pmp");
  for (int first = 0; first < kTransactions * kRowsEach; first += kRowsEach) {
    source.execute(
        fmt::format("BEGIN; {0} INSERT INTO t SELECT i + {1}, i, 'some words of a note' FROM n;"
                    "UPDATE t SET n = n + 1 WHERE id > {2} AND id <= {2} + {3}; COMMIT",
                    with_numbers(kRowsEach), first, first / 2, kRowsEach));
  }
  source.execute("INSERT INTO finish VALUES (1)");
  const double taken = time_to_finish(target, [&] { pipeline.start(); });
  require_equal(source, target, {"t"});
  return 2.0 * kTransactions * kRowsEach / 1000 / taken;
}

}  // namespace

void measure_pairs(PostgresServer& source, PostgresServer& target) {
  const std::array engines{"postgres", "mariadb", "sqlite"};
  for (const char* from : engines) {
    fmt::print("pairs   from {:<9}", from);
    for (const char* to : engines) {
      fmt::print("   to {} {:.0f}", to,
                 drain(*create(from, source, shared_source_server("mariadb")),
                       *create(to, target, shared_target_server("mariadb"))));
    }
    fmt::print("   thousand changes/s\n");
  }
}

}  // namespace trailspan::test
