#include "engines/postgres/range_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "common/base/descriptor.h"
#include "common/base/stop.h"
#include "engines/api/snapshot.h"

namespace trailspan::postgres {
namespace {

constexpr std::uint64_t kPagesPerRange = 1024;
constexpr unsigned kMostLanes = 4;
// A lane that is this far ahead of its turn is left unread, and its server process waits.
constexpr std::size_t kMostBytesAhead = 12 * kMegabyte;

// The catalog's tables answer as of the snapshot, and its functions as of now. To an old snapshot,
// a table that DDL has rewritten looks empty.
constexpr const char* kIsUnchanged = R"(
  SELECT relfilenode = pg_relation_filenode(oid) AND oid = to_regclass({}) AND NOT EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    AND attname IS DISTINCT FROM
        (pg_identify_object_as_address('pg_class'::regclass, attrelid, attnum)).object_names[3])
  FROM pg_class c WHERE oid = {})";

}  // namespace

struct RangeReader::Range {
  const ReadPlan::Part* part;
  std::uint64_t first_page;

  [[nodiscard]] std::string condition() const {
    std::vector<std::string> bounds{"true"};
    if (first_page > 0) bounds.push_back(fmt::format("ctid >= '({},0)'", first_page));
    if (first_page + kPagesPerRange < part->pages)
      bounds.push_back(fmt::format("ctid < '({},0)'", first_page + kPagesPerRange));
    return join(bounds, " AND ");
  }
};

// One range on its way.
struct RangeReader::Lane {
  struct Run {
    std::string bytes{};
    std::uint64_t count = 0;
  };

  [[nodiscard]] bool wants_more() const { return connection->copying() && bytes < kMostBytesAhead; }

  // Takes what has arrived, up to one run.
  void pull(const ReadPlan& plan) {
    while (const auto fields = rows.next(*connection)) {
      ByteReader in{*fields, "a row of a table"};
      if (open.bytes.empty()) open.bytes.reserve(Snapshot::kRunSize + kKilobyte);
      for (const auto& [is_read, prefix] : plan.fields) {
        const auto size = is_read ? in.fixed<std::int32_t>() : -1;
        Cell cell = is_read ? Cell::null() : Cell{};
        if (size >= 0) cell = Cell{in.raw(static_cast<std::size_t>(size)).substr(prefix)};
        cell.encode(ByteWriter{open.bytes});
      }
      ++open.count;
      if (open.bytes.size() < Snapshot::kRunSize) continue;
      close_run();
      may_have_more = true;
      return;
    }
    may_have_more = false;
    if (connection->copying()) return;
    connection->execute("COMMIT");
    if (open.count > 0) close_run();
  }

  void close_run() {
    bytes += open.bytes.size();
    full.push_back(std::exchange(open, {}));
  }

  std::unique_ptr<Connection> connection;
  BinaryCopy rows{};
  Run open{};
  std::deque<Run> full{};
  std::size_t bytes = 0;       // in `full`
  bool may_have_more = false;  // in libpq's buffer, where no wait would see it
};

void ReadPlan::add(const Column& column, const Type& type) {
  fields.push_back({!column.withheld, type.binary == BinaryForm::versioned_text ? 1U : 0U});
  if (column.withheld) return;
  // Unlike a cast, concat() gives the text that the log has. IS NULL would look into a composite.
  expressions.push_back(
      type.binary == BinaryForm::unusable
          ? fmt::format("CASE num_nulls({0}) WHEN 0 THEN concat({0}) END", quote_name(column.name))
          : quote_name(column.name));
}

std::string join_snapshot(const std::string& name) {
  return fmt::format(
      "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {} SET LOCAL lock_timeout = '5s'; SET "
      "LOCAL synchronize_seqscans = off; SET LOCAL max_parallel_workers_per_gather = 0;",
      name.empty() ? "" : fmt::format("SET TRANSACTION SNAPSHOT {};", quote_text(name)));
}

void RangeReader::read(const ReadPlan& plan, const std::function<void(RowRun)>& take) {
  std::deque<Range> ranges;
  for (const ReadPlan::Part& part : plan.parts) {
    for (std::uint64_t page = 0; page == 0 || page < part.pages; page += kPagesPerRange)
      ranges.push_back({&part, page});
  }
  const std::size_t most_lanes = std::clamp(std::thread::hardware_concurrency(), 2U, kMostLanes);
  std::deque<Lane> lanes;
  while (!ranges.empty() || !lanes.empty()) {
    for (; !ranges.empty() && lanes.size() < most_lanes; ranges.pop_front())
      lanes.push_back(start(plan, ranges.front()));

    std::vector<int> awaited;
    bool must_wait = true;
    for (Lane& lane : lanes) {
      if (lane.wants_more()) lane.pull(plan);
      if (!lane.wants_more()) continue;
      awaited.push_back(lane.connection->descriptor());
      must_wait = must_wait && !lane.may_have_more;
    }

    Lane& first = lanes.front();
    must_wait = must_wait && first.full.empty();
    for (; !first.full.empty(); first.full.pop_front())
      take({first.full.front().bytes, first.full.front().count});
    first.bytes = 0;
    if (!first.connection->copying()) {
      idle_.push_back(std::move(first.connection));
      lanes.pop_front();
    } else if (must_wait && !wait_readable(awaited, 1s)) {
      throw_if_stop_requested();
      first.connection->check_silence();
    }
  }
}

RangeReader::Lane RangeReader::start(const ReadPlan& plan, const Range& range) {
  if (idle_.empty()) idle_.push_back(std::make_unique<Connection>(address_, "trailspan snapshot"));
  Lane lane{std::move(idle_.back())};
  idle_.pop_back();

  const ReadPlan::Part& part = *range.part;
  bool is_unchanged = false;
  try {
    is_unchanged =
        lane.connection
            ->execute(fmt::format("{} LOCK TABLE ONLY {} IN ACCESS SHARE MODE; {}",
                                  join_snapshot(snapshot_), part.name,
                                  fmt::format(kIsUnchanged, quote_text(part.name), part.id)))
            .flag();
  } catch (const DatabaseError& error) {
    if (error.state() != sqlstate::kUndefinedTable) throw;
  }
  if (!is_unchanged) {
    throw Error{
        Recovery::retry,
        {.failed = fmt::format("table {} was altered before it had been read", plan.name.text())}};
  }
  lane.connection->start_copy(
      fmt::format("COPY (SELECT {} FROM ONLY {} WHERE {}) TO STDOUT (FORMAT binary)",
                  join(plan.expressions, ", "), part.name, range.condition()));
  return lane;
}

}  // namespace trailspan::postgres
