#include "tests/bench/sqlite.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <random>
#include <stdexcept>
#include <thread>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "tests/bench/figures.h"
#include "tests/support/pipeline.h"
#include "tests/support/sqlite.h"

namespace trailspan::test {
namespace {

constexpr std::int64_t kRowsPerMegabyte = 4800;

void fill(Database& database, std::int64_t megabytes) {
  database.execute(fmt::format(
      "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER, note TEXT); "
      "WITH RECURSIVE g (id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM g LIMIT {}) "
      "INSERT INTO t SELECT id, 0, printf('%0200d', id) FROM g; PRAGMA wal_checkpoint(TRUNCATE)",
      megabytes * kRowsPerMegabyte));
}

// The application: prepared statements, synchronous = NORMAL and no busy timeout, so that a single
// SQLITE_BUSY ends the benchmark. Returns its rows per second.
double write_for(SqliteDatabase& database, Duration time, int rows_per_commit,
                 std::int64_t megabytes) {
  sqlite3_busy_timeout(database.raw(), 0);
  const auto prepare = [&](const char* sql) {
    sqlite3_stmt* statement = nullptr;
    sqlite3_prepare_v2(database.raw(), sql, -1, &statement, nullptr);
    return std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>{statement, sqlite3_finalize};
  };
  const auto run = [&](const auto& statement) {
    if (sqlite3_step(statement.get()) != SQLITE_DONE)
      throw std::runtime_error{sqlite3_errmsg(database.raw())};
    sqlite3_reset(statement.get());
  };
  const auto begin = prepare("BEGIN");
  const auto update = prepare("UPDATE t SET n = n + 1 WHERE id = ?");
  const auto commit = prepare("COMMIT");
  std::mt19937_64 random{1};
  std::uniform_int_distribution<std::int64_t> first{1,
                                                    megabytes * kRowsPerMegabyte - rows_per_commit};
  double rows = 0;
  const Instant began = now();
  for (; now() - began < time; rows += rows_per_commit) {
    run(begin);
    for (std::int64_t id = first(random), end = id + rows_per_commit; id < end; ++id) {
      sqlite3_bind_int64(update.get(), 1, id);
      run(update);
    }
    run(commit);
  }
  return rows / seconds(now() - began);
}

struct Files {
  explicit Files(std::int64_t megabytes) {
    fill(source, megabytes);
    fill(target, megabytes);
    pipeline.add();
  }

  // Both files are read by SQLite itself, row by row.
  void require_equal() {
    pipeline.wait_until_caught_up(30min);
    source.execute(fmt::format("ATTACH '{}' AS copy", target.path().string()));
    if (source.value("SELECT count(*) = (SELECT count(*) FROM main.t) AND count(*) = (SELECT "
                     "count(*) FROM copy.t) "
                     "FROM main.t JOIN copy.t USING (id, n, note)") != "1") {
      throw std::runtime_error{"the target differs"};
    }
    source.execute("DETACH copy");
  }

  SqliteDatabase source;
  SqliteDatabase target;
  Pipeline pipeline{source, target};
  Home& home = pipeline.source_home();
};

std::size_t net_transactions(const Home& home) {
  const std::string report = home.report("ext");
  return static_cast<std::size_t>(
      std::ranges::count_if(split_lines(report), [](std::string_view line) {
        return line.find("could not be followed") != std::string_view::npos;
      }));
}

void measure_writer(int rows_per_commit) {
  constexpr std::int64_t kMegabytes = 10;
  SqliteDatabase alone;
  fill(alone, kMegabytes);
  Files files{kMegabytes};
  files.pipeline.start();
  std::vector<double> unwatched;
  std::vector<double> captured;
  std::vector<double> replicated;
  std::vector<double> tails;
  for (int round = 0; round < 7; ++round) {
    const auto write = [&](SqliteDatabase& database) {
      return write_for(database, 2s, rows_per_commit, kMegabytes);
    };
    unwatched.push_back(write(alone));
    files.home.command("STOP pmp");
    captured.push_back(write(files.source));
    files.home.command("START pmp\nWAIT rep");
    replicated.push_back(write(files.source));
    const Instant stopped = now();
    files.pipeline.wait_until_caught_up();
    tails.push_back(seconds(now() - stopped));
  }
  const auto log_size = file_size(Path{files.source.path().string() + "-wal"});
  files.require_equal();
  const double rate = percentile(unwatched, 0.5);
  fmt::print(
      "sqlite  {:>4} rows a commit: {:.0f} rows/s alone, slowed {:.2f}x by extract and {:.2f}x by "
      "the whole "
      "pipeline, which catches up {:.2f} s later; largest log {} MB; {} net transactions\n",
      rows_per_commit, rate, rate / percentile(captured, 0.5), rate / percentile(replicated, 0.5),
      percentile(tails, 0.5), log_size / kMegabyte, net_transactions(files.home));
}

void measure_size(std::int64_t megabytes) {
  Files files{megabytes};
  files.pipeline.start();
  files.pipeline.wait_until_caught_up();
  const pid_t extract = files.home.process_id("ext");
  const Duration before = processor_time(extract);
  const double commits = 3 * write_for(files.source, 3s, 1, megabytes);
  files.pipeline.wait_until_caught_up();
  const double cost = seconds(processor_time(extract) - before) / commits;

  const Instant began = now();
  files.source.execute("UPDATE t SET n = n + 1");
  files.pipeline.wait_until_caught_up(30min);
  const double whole_table = seconds(now() - began);
  files.require_equal();
  const Duration busy = processor_time(extract);
  std::this_thread::sleep_for(10s);
  fmt::print(
      "sqlite  {:>4} MB: extract spends {:.0f} us on a one-row commit; a whole-table update takes "
      "{:.0f} s; "
      "peak extract {:.0f} MB, replicat {:.0f} MB; idle extract {:.0f} MB and {:.2f}% of a core\n",
      file_size(files.source.path()) / kMegabyte, cost * 1e6, whole_table,
      test::megabytes(extract, "VmHWM"), test::megabytes(files.home.process_id("rep"), "VmHWM"),
      test::megabytes(extract, "VmRSS"), 10 * seconds(processor_time(extract) - busy));
}

}  // namespace

void measure_sqlite_writers() {
  for (const int rows_per_commit : {1, 1000}) measure_writer(rows_per_commit);
}

void measure_sqlite_sizes() {
  for (const std::int64_t megabytes : {10, 2048}) measure_size(megabytes);
}

}  // namespace trailspan::test
