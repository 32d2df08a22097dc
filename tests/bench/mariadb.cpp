#include "tests/bench/mariadb.h"

#include <fmt/format.h>

#include <list>
#include <map>

#include "tests/bench/figures.h"
#include "tests/support/mysql.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {
namespace {

// Zero is a serial replica.
constexpr std::array kReplicaThreads{0, 4, 16, 32};

struct Backlog {
  const char* name;
  double thousands;
  std::vector<std::string> tables;
  std::function<void(MysqlServer&, Database&)> prepare;
  std::function<void(MysqlServer&, Database&)> write;
};

void sysbench(const MysqlServer& server, const Database& database, const std::string& action) {
  output_of({"sysbench", "oltp_write_only", "--mysql-host=127.0.0.1",
             fmt::format("--mysql-port={}", server.port()), "--mysql-user=root",
             "--mysql-db=" + database.schema(), "--tables=4", "--table-size=100000",
             "--rand-type=uniform", "--threads=2", "--time=0", "--events=60000", action});
}

std::vector<Backlog> backlogs() {
  return {{"oltp",
           240,
           {"sbtest1", "sbtest2", "sbtest3", "sbtest4"},
           [](MysqlServer& server, Database& database) { sysbench(server, database, "prepare"); },
           [](MysqlServer& server, Database& database) { sysbench(server, database, "run"); }},
          {"insert",
           1000,
           {"events"},
           [](MysqlServer&, Database& database) {
             database.execute(
                 "CREATE TABLE events (id bigint PRIMARY KEY, at datetime(6), kind int, amount "
                 "decimal(12,2), note varchar(32))");
           },
           [](MysqlServer&, Database& database) {
             for (int id = 1; id < 1'000'000; id += 1000) {
               database.execute(
                   fmt::format("INSERT INTO events SELECT seq, now(6), seq % 1000, round(seq / 7, "
                               "2), md5(seq) FROM seq_{}_to_{}",
                               id, id + 999));
             }
           }}};
}

std::vector<std::string> server_settings(bool is_durable) {
  return {"--innodb-buffer-pool-size=2G",
          "--innodb-log-file-size=1G",
          "--skip-debug-no-sync",
          "--innodb-flush-method=O_DIRECT",
          "--innodb-doublewrite=ON",
          fmt::format("--innodb-flush-log-at-trx-commit={}", is_durable ? 1 : 2)};
}

// A source with its backlog, and a target that is put back to the starting point for each run.
class Race {
 public:
  explicit Race(const Backlog& backlog) : backlog_{backlog} {
    backlog.prepare(source_server_, *source_);
    source_->execute("CREATE TABLE finish (id int PRIMARY KEY)");
    output_of({"mariadb-dump", "--no-defaults", "-uroot", "-h127.0.0.1",
               fmt::format("-P{}", source_server_.port()), "--result-file=" + dump_.string(),
               source_->schema()});
    start_ = source_->value("SELECT @@gtid_binlog_pos");
    for (int round = 0; round < kRounds; ++round) pipelines_.emplace_back(*source_, *target_).add();
    backlog.write(source_server_, *source_);
    source_->execute("INSERT INTO finish VALUES (1)");
  }

  double run_trailspan() {
    const double rate = time([&] { pipelines_.front().start(); });
    pipelines_.pop_front();
    return rate;
  }

  double run_replica(int threads) {
    target_->execute(
        fmt::format("SET GLOBAL gtid_slave_pos = '{}', GLOBAL slave_parallel_threads = {}, GLOBAL "
                    "slave_parallel_mode = 'optimistic', "
                    "GLOBAL slave_parallel_max_queued = 16777216, GLOBAL "
                    "replicate_wild_ignore_table = 'trailspan.%'; CHANGE MASTER TO "
                    "master_host = '127.0.0.1', master_port = {}, master_user = 'root', "
                    "master_use_gtid = slave_pos",
                    start_, threads, source_server_.port()));
    const double rate = time([&] { target_->execute("START SLAVE"); });
    target_->execute("STOP SLAVE; RESET SLAVE ALL");
    return rate;
  }

 private:
  double time(const std::function<void()>& start) {
    output_of({"mariadb", "--no-defaults", "-uroot", "-h127.0.0.1",
               fmt::format("-P{}", target_server_.port()), "--execute=source " + dump_.string(),
               target_->schema()});
    const double rate = backlog_.thousands / time_to_finish(*target_, start);
    require_equal(*source_, *target_, backlog_.tables);
    return rate;
  }

  // A replica logs nothing by default, so the target does not either.
  static std::vector<std::string> target_settings() {
    std::vector<std::string> settings = server_settings(true);
    settings.emplace_back("--skip-log-bin");
    return settings;
  }

  const Backlog& backlog_;
  MysqlServer source_server_{"mariadb", server_settings(false)};
  MysqlServer target_server_{"mariadb", target_settings()};
  std::shared_ptr<MysqlDatabase> source_ = source_server_.create_database();
  std::shared_ptr<MysqlDatabase> target_ = target_server_.create_database();
  TemporaryFolder folder_;
  Path dump_ = folder_.path() / "dump.sql";
  std::string start_;
  std::list<Pipeline> pipelines_;
};

}  // namespace

void measure_mariadb(const std::string& name) {
  for (const Backlog& backlog : backlogs()) {
    if (backlog.name != name) continue;
    Race race{backlog};
    std::vector<double> ours;
    std::map<int, std::vector<double>> theirs;
    for (int round = 0; round < kRounds; ++round) {
      ours.push_back(race.run_trailspan());
      for (const int threads : kReplicaThreads)
        theirs[threads].push_back(race.run_replica(threads));
    }
    double best = 0;
    for (const auto& [threads, rates] : theirs) {
      best = std::max(best, percentile(rates, 0.5));
      fmt::print("        replica with {} threads {:.0f} ({:.0f})\n", threads,
                 percentile(rates, 0.5), fmt::join(rates, " "));
    }
    fmt::print(
        "MariaDB {} {:.2f}x   Trailspan {:.0f} ({:.0f})   best replica {:.0f}   thousand "
        "changes/s\n",
        backlog.name, percentile(ours, 0.5) / best, percentile(ours, 0.5), fmt::join(ours, " "),
        best);
  }
}

}  // namespace trailspan::test
