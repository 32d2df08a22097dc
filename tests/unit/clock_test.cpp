#include <cstdlib>
#include <ctime>

#include "common/base/schedule.h"
#include "common/home/group.h"
#include "common/process/statistics.h"
#include "common/trail/moment.h"
#include "tests/support/checks.h"

namespace trailspan::test {
namespace {

using trail::parse_commit_time;

// Central European time, for as long as it lives.
struct Zone {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
  Zone() {
    if (const char* const set = getenv("TZ")) before = set;
    setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    tzset();
  }
  ~Zone() {
    if (before) {
      setenv("TZ", before->c_str(), 1);
    } else {
      unsetenv("TZ");
    }
    tzset();
  }
  // NOLINTEND(concurrency-mt-unsafe)
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;

  std::optional<std::string> before;
};

TEST_CASE_METHOD(Zone, "a local time that the clocks skip or repeat is refused") {
  CHECK(format_utc(parse_commit_time("2030-07-01 12:00")) == "2030-07-01T10:00:00.000000Z");
  CHECK(format_utc(parse_commit_time("2030-01-01")) == "2029-12-31T23:00:00.000000Z");
  CHECK_THROWS_WITH(parse_commit_time("2030-10-27 02:30:00"), Contains("the clocks repeat it"));
  CHECK_THROWS_WITH(parse_commit_time("2030-03-31 02:30:00"), Contains("the clocks skip it"));
  CHECK(format_utc(parse_commit_time("2030-10-27 02:30:00+01:00")) ==
        "2030-10-27T01:30:00.000000Z");
}

TEST_CASE_METHOD(Zone, "an alarm rings once at each of its local times") {
  Alarm alarm{{{.weekday = 0, .hour = 6}, {.hour = 23, .minute = 30}},
              parse_commit_time("2030-03-30 12:00")};
  const auto rings = [&](const char* time) { return alarm.due(parse_commit_time(time)); };
  CHECK_FALSE(rings("2030-03-30 23:29:59"));
  CHECK(rings("2030-03-30 23:30"));
  CHECK_FALSE(rings("2030-03-31 05:59"));
  CHECK(rings("2030-03-31 06:00"));
  CHECK(rings("2030-04-01 05:00"));
  CHECK_FALSE(rings("2030-04-01 07:00"));
}

TEST_CASE_METHOD(
    Zone, "counts start anew each hour, each day and on request, and only committed ones show") {
  using process::Period;
  process::Statistics statistics{parse_commit_time("2030-01-01 22:10")};
  const auto line = statistics.line({"a", "t"}, {"b", "t"});
  const auto insert = [&](std::uint64_t rows, const char* time) {
    statistics.count(line, Operation::insert, rows);
    statistics.commit(parse_commit_time(time));
  };
  const auto counts = [&](const char* time, std::optional<Period> reset = {}) {
    const auto periods = statistics.tally(reset, parse_commit_time(time)).flows.begin()->second;
    return std::vector{periods[Period::total].operations(), periods[Period::daily].operations(),
                       periods[Period::hourly].operations(), periods[Period::latest].operations()};
  };
  using Numbers = std::vector<std::uint64_t>;
  insert(1, "2030-01-01 22:59:59");
  insert(10, "2030-01-01 23:00");
  CHECK(counts("2030-01-01 23:30", Period::latest) == Numbers{11, 11, 10, 11});
  statistics.count(line, Operation::update);
  statistics.roll_back();
  CHECK(counts("2030-01-02 00:00") == Numbers{11, 0, 0, 0});
  insert(100, "2030-01-04 05:05");
  CHECK(counts("2030-01-04 06:05") == Numbers{111, 100, 0, 100});
  CHECK(format_time(
            statistics.tally({}, parse_commit_time("2030-01-04 06:05")).since[Period::daily]) ==
        "2030-01-04 00:00:00");
}

TEST_CASE("lag grows only once a heartbeat is overdue") {
  const Timestamp sent = wall_clock();
  Checkpoint checkpoint{.commit_time = sent, .heartbeat = {sent, 10s}};
  CHECK(checkpoint.lag_at(sent + 11s) == 0s);
  CHECK(checkpoint.lag_at(sent + 70s) == 60s);
  checkpoint.heartbeat.period = 0s;
  CHECK(checkpoint.lag_at(sent + 70s) == 0s);
}

}  // namespace
}  // namespace trailspan::test
