// Following the log through checkpoints, restarts and writers that die.
#include <sqlite3.h>

#include <random>

#include "engines/sqlite/wal.h"
#include "tests/support/checks.h"
#include "tests/support/sqlite_capture.h"

namespace trailspan::test {
namespace {

using Lines = std::vector<std::string>;

struct Counter {
  Counter() {
    database.execute(
        "PRAGMA synchronous = OFF; CREATE TABLE counter (n); INSERT INTO counter VALUES (0)");
    sqlite3_busy_timeout(database.raw(), 0);
    capture.emplace(database).step();
  }
  void count(int times = 1) {
    for (int i = 0; i < times; ++i) database.execute("UPDATE counter SET n = n + 1");
  }
  Lines step() {
    capture.value().step();
    CHECK((capture->replica.tables == typed_tables(database)));
    return std::exchange(capture->replica.transactions, {});
  }

  SqliteDatabase database;
  std::optional<SteppedCapture> capture;
};

TEST_CASE_METHOD(
    Counter, "whatever happens between two steps, a counter never skips without a reported gap") {
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0U, 8U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  // The shell is another process, so the locks between it and extract are real.
  const auto shell = [&](const std::string& sql) {
    run({{"sqlite3", "-cmd", "PRAGMA synchronous = OFF", database.path(), sql}});
  };
  const auto reader = database.connect();
  std::size_t commits = 0;
  std::size_t exact = 0;
  for (int round = 0; round < 150; ++round) {
    const auto die = random() % 12;
    if (die < 3) {
      shell("UPDATE counter SET n = n + 1");
      ++commits;
    } else if (die < 7) {
      shell(fmt::format("PRAGMA wal_checkpoint({})",
                        std::array{"PASSIVE", "FULL", "RESTART", "TRUNCATE"}.at(die - 3)));
    } else if (die == 7) {
      shell(
          "PRAGMA cache_size = 5; BEGIN; INSERT INTO counter VALUES (zeroblob(200000)); ROLLBACK");
    } else if (die == 8) {
      reader->execute(random() % 2 == 0 ? "SAVEPOINT s; SELECT * FROM counter"
                                        : "SAVEPOINT s; COMMIT");
    } else if (die == 9) {
      capture.value().stop();
    } else {
      const Lines found = step();
      if (found != Lines{"~U"}) CHECK(found == Lines(commits, "U"));
      exact += found == Lines{"~U"} ? 0 : commits;
      commits = 0;
    }
  }
  CHECK(exact > 10);
}

TEST_CASE_METHOD(Counter,
                 "a pin keeps a checkpoint from overtaking, and then moves out of its way") {
  count(2);
  CHECK(database.value("PRAGMA wal_checkpoint(TRUNCATE)").starts_with("1|"));
  CHECK(step() == Lines{"U", "U"});
  database.execute("PRAGMA wal_checkpoint(TRUNCATE)");
  CHECK(step().empty());
  CHECK(database.value("PRAGMA wal_checkpoint(TRUNCATE)") == "0|0|0");
  count();
  CHECK(step() == Lines{"U"});
}

TEST_CASE_METHOD(Counter,
                 "a pin waits for a writer that is storing the index, and does not lock it out") {
  count(3);
  sqlite::Wal log{database.path()};
  const std::uint32_t commits = log.index().commits;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database.raw(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&file));
  static volatile void* index = nullptr;
  file->pMethods->xShmMap(file, 0, 32768, 0, &index);
  static constexpr auto kSetUnusedWord = [](std::uint32_t value) {
    static_cast<volatile std::uint32_t*>(index)[1] = value;
  };

  // The two copies of the header now differ. A live writer has finished by the time that we pause.
  kSetUnusedWord(1);
  const bool writer_lives = GENERATE(true, false);
  sqlite3_vfs& system = *sqlite3_vfs_find(nullptr);
  const auto sleep = system.xSleep;
  if (writer_lives) {
    system.xSleep = [](sqlite3_vfs*, int microseconds) {
      kSetUnusedWord(0);
      return microseconds;
    };
  }
  CHECK_NOTHROW(log.pin());
  system.xSleep = sleep;
  // Whoever takes the write lock and finds the header torn rebuilds it, and counts from zero.
  CHECK(log.index().commits == (writer_lives ? commits : 0));
}

TEST_CASE_METHOD(Counter,
                 "a stopped extract resumes in the log, or reports that a checkpoint took it") {
  count();
  step();
  capture.value().stop();
  count(2);
  CHECK(step() == Lines{"U", "U"});

  capture.value().stop();
  count();
  database.execute("PRAGMA wal_checkpoint(TRUNCATE)");
  count(10);
  CHECK(step() == Lines{"~U"});
}

TEST_CASE_METHOD(Counter,
                 "a long log starts over, and the commits at its end are still read one by one") {
  const int per_step = GENERATE(1, 7, 300);
  std::size_t seen = 0;
  for (int done = 0; done < 4200; done += per_step) {
    count(per_step);
    capture.value().step();
    for (const std::string& each : std::exchange(capture->replica.transactions, {}))
      seen += each == "U" ? 1U : 0U;
    if (per_step == 1 && done > 1200) break;
  }
  CHECK(seen == std::stoul(database.value("SELECT n FROM counter")));
  CHECK(file_size(Path{database.path().string() + "-wal"}) < 1600 * (4 * kKilobyte + 24));
}

TEST_CASE_METHOD(Counter, "if the log's end is cut off before it is read, the gap is reported") {
  database.execute("PRAGMA journal_size_limit = 0");
  count(1100);
  step();
  count(5);
  CHECK(step() == Lines{"~U"});
}

TEST_CASE_METHOD(Counter, "a source that lost its last commits is followed back") {
  count();
  database.execute("PRAGMA wal_checkpoint(TRUNCATE)");
  const Path backup = database.path().string() + ".backup";
  database.execute(fmt::format("VACUUM INTO '{}'", backup.string()));
  count(3);
  step();
  capture.value().stop();
  database.disconnect();
  rename(backup, database.path());
  database.execute("PRAGMA page_size = 1024; VACUUM; PRAGMA journal_mode = WAL");
  CHECK(step().size() == 1);
  CHECK(database.rows("counter") == Rows{"1"});
}

}  // namespace
}  // namespace trailspan::test
