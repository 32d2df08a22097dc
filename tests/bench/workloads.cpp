#include "tests/bench/workloads.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::test {
namespace {

constexpr std::uint64_t kEvents = 1'000'000;

void sysbench(PostgresDatabase& database, const std::string& action) {
  output_of({"sysbench", "oltp_write_only", "--db-driver=pgsql", "--pgsql-host=127.0.0.1",
             "--pgsql-port=" + database.value("SHOW port"), "--pgsql-user=admin",
             "--pgsql-db=" + database.name(), "--tables=4", "--table-size=100000",
             "--rand-type=uniform", "--threads=2", "--time=0", "--events=60000", action});
}

void fill_events(PostgresDatabase& database) {
  create_events(database);
  database.execute(insert_events(1, kEvents));
}

}  // namespace

void create_events(Database& database) {
  database.execute(
      "CREATE TABLE events (id bigint PRIMARY KEY, at timestamp, kind int, amount numeric, "
      "note varchar(32))");
}

std::string insert_events(std::uint64_t first, std::uint64_t last) {
  return fmt::format(
      "INSERT INTO events SELECT id, clock_timestamp(), id % 1000, round(id / 7.0, 2), "
      "md5(id::text) FROM generate_series({}, {}) AS id",
      first, last);
}

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> kAll{
      {"tpcb",
       400'000,
       {"pgbench_accounts", "pgbench_branches", "pgbench_tellers", "pgbench_history"},
       [](PostgresDatabase& db) {
         output_of({postgres_program("pgbench"), "-i", "-s10", db.url()});
       },
       [](PostgresDatabase& db) {
         output_of({postgres_program("pgbench"), "-n", "-c4", "-t25000", "-Mprepared", db.url()});
       }},
      {"oltp",
       240'000,
       {"sbtest1", "sbtest2", "sbtest3", "sbtest4"},
       [](PostgresDatabase& db) { sysbench(db, "prepare"); },
       [](PostgresDatabase& db) { sysbench(db, "run"); }},
      {"insert",
       kEvents,
       {"events"},
       create_events,
       [](PostgresDatabase& db) {
         for (std::uint64_t id = 1; id < kEvents; id += 1000)
           db.execute(insert_events(id, id + 999));
       }},
      {"update",
       kEvents / 2,
       {"events"},
       fill_events,
       [](PostgresDatabase& db) {
         db.execute("UPDATE events SET kind = kind + 1, amount = amount + 1 WHERE id % 2 = 0");
       }},
      {"delete",
       kEvents / 2,
       {"events"},
       fill_events,
       [](PostgresDatabase& db) { db.execute("DELETE FROM events WHERE id % 2 = 0"); }},
  };
  return kAll;
}

Workload mapped_tpcb() {
  Workload workload = workloads().front();
  workload.name = "mapping";
  workload.races_plain = true;
  workload.maps = "MAP public.finish, TARGET public.finish;\n";
  for (const auto& [table, key, amount] : {std::tuple{"accounts", "aid", "abalance"},
                                           {"branches", "bid", "bbalance"},
                                           {"tellers", "tid", "tbalance"},
                                           {"history", "aid", "delta"}}) {
    workload.maps += fmt::format(
        "MAP public.pgbench_{0}, TARGET public.pgbench_{0}, FILTER ({1} > 0 AND {1} \\ 7 < 7), "
        "COLMAP (USEDEFAULTS, {2} = @IF({1} > 0, @COMPUTE({2} * 2 - {2}), 0));\n",
        table, key, amount);
  }
  return workload;
}

Workload conflicting_tpcb() {
  Workload workload = workloads().front();
  workload.name = "conflict";
  workload.prepare = [plain = workload.prepare](PostgresDatabase& database) {
    plain(database);
    for (const char* table : {"accounts", "branches", "tellers"})
      database.execute(fmt::format("ALTER TABLE pgbench_{} REPLICA IDENTITY FULL", table));
  };
  workload.maps =
      "MAP public.*, TARGET public.*, COMPARECOLS (ON UPDATE ALL, ON DELETE ALL), "
      "RESOLVECONFLICT (UPDATEROWEXISTS, (DEFAULT, OVERWRITE)), RESOLVECONFLICT (INSERTROWEXISTS, "
      "(DEFAULT, OVERWRITE));";
  // A quarter of the changes are to accounts.
  workload.damage = "UPDATE pgbench_accounts SET filler = 'here' WHERE aid % 25 = 0";
  workload.mend = "UPDATE pgbench_accounts SET filler = '' WHERE filler = 'here'";
  return workload;
}

std::vector<Workload> discarding() {
  std::vector<Workload> all{workloads().front(),
                            *std::ranges::find(workloads(), "insert", &Workload::name)};
  all[0].damage =
      "ALTER TABLE pgbench_accounts ADD CONSTRAINT bad CHECK (aid % 5000 > 0 OR abalance = 0);"
      "ALTER TABLE pgbench_history ADD CONSTRAINT bad CHECK (aid % 5000 <> 1)";
  all[0].mend =
      "ALTER TABLE pgbench_accounts DROP CONSTRAINT bad; ALTER TABLE pgbench_history DROP "
      "CONSTRAINT bad";
  all[1].damage = "ALTER TABLE events ADD CONSTRAINT bad CHECK (id % 10000 > 0)";
  all[1].mend = "ALTER TABLE events DROP CONSTRAINT bad";
  for (Workload& each : all) {
    each.name += " with discards ";
    each.maps = "REPERROR (DEFAULT, DISCARD)\nMAP public.*, TARGET public.*;";
  }
  for (Workload& each : all) each.races_plain = true;
  return all;
}

}  // namespace trailspan::test
