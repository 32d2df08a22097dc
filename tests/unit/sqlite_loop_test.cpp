// Two SQLite databases that are replicated into each other. Their counters only ever have changes
// added to them, so any echo and any loss shows in the sums.
#include <fmt/core.h>

#include <deque>
#include <random>

#include "common/model/dynamic.h"
#include "engines/sqlite/engine.h"
#include "replicat/apply.h"
#include "tests/support/checks.h"
#include "tests/support/sqlite_capture.h"

namespace trailspan::test {
namespace {

constexpr const char* kTables = R"(
  PRAGMA page_size = 512; PRAGMA journal_mode = WAL;
  CREATE TABLE counters (id INTEGER PRIMARY KEY, half AS (n / 2), n INTEGER);
  CREATE TABLE tokens (kind INTEGER, n INTEGER))";

// What a change adds: to a counter, which is zero while it has no row, or to a kind's tokens.
struct Delta {
  bool is_token;
  std::int64_t id;
  std::int64_t amount;
};

class Site final : public RecordSink {
 public:
  Site() { capture.follower = this; }

  void write(const Record& record) override {
    if (const auto* begin = std::get_if<Begin>(&record); begin != nullptr && begin->is_net)
      ++net_transactions;
    REQUIRE(!std::holds_alternative<Gap>(record));
    const auto* change = std::get_if<Change>(&record);
    if (change == nullptr) return;
    for (const auto& [row, sign] : {std::pair{change->before, -1}, {change->after, 1}}) {
      if (row.bytes.empty()) continue;
      std::vector<Cell> cells(change->table->columns.size());
      decode_row(row, cells);
      outbox.push_back({change->table->name.name == "tokens",
                        std::get<std::int64_t>(decode_dynamic(cells.front())),
                        sign * std::get<std::int64_t>(decode_dynamic(cells.back()))});
    }
  }

  // As the application, in one commit.
  void add(const Delta& delta) {
    database.execute(
        delta.is_token
            ? fmt::format("INSERT INTO tokens VALUES ({}, {})", delta.id, delta.amount)
            : fmt::format("BEGIN; INSERT INTO counters VALUES ({}, {}) ON CONFLICT DO UPDATE SET n "
                          "= n + excluded.n; DELETE FROM counters WHERE n = 0; COMMIT",
                          delta.id, delta.amount));
  }

  // As a replicat that resolves conflicts by adding.
  void receive(const Delta& delta) {
    const std::int64_t held = delta.is_token
                                  ? 0
                                  : std::stoll(database.value(fmt::format(
                                        "SELECT total(n) FROM counters WHERE id = {}", delta.id)));
    const auto row = [&](std::int64_t n) {
      std::string bytes;
      if (n == 0) return bytes;
      encode_dynamic(ByteWriter{bytes}, delta.id);
      encode_dynamic(ByteWriter{bytes}, n);
      return bytes;
    };
    replicat::Batch batch;
    batch.add(*router_.destinations(delta.is_token ? tokens_ : counters_).front(),
              Change::between(delta.is_token ? tokens_ : counters_, {row(held)},
                              {row(held + delta.amount)}));
    replicat::BatchWriter{*target_, replicat::Method::net_change}.apply(batch);
    target_->commit_set_up();
  }

  Rows sums() {
    return database.query(
        "SELECT 'c', id, n FROM counters UNION ALL SELECT 't', kind, sum(n) FROM tokens GROUP BY "
        "kind HAVING sum(n) <> 0 ORDER BY 1, 2");
  }

  SqliteDatabase database{kTables};
  SteppedCapture capture{database, false};
  std::deque<Delta> outbox;
  int net_transactions = 0;

 private:
  static Table two_columns(const char* name, const char* first, ColumnList key) {
    Table table{.name = {"main", name}, .key = std::move(key)};
    for (const char* column : {first, "n"})
      table.columns.push_back({.name = column,
                               .type = ValueType::dynamic,
                               .encoding = Encoding::binary,
                               .old_value_logged = true});
    return table;
  }

  const Table counters_ = two_columns("counters", "id", {0});
  const Table tokens_ = two_columns("tokens", "kind", {});
  const mapping::Rules rules_{.included = {{.source = mapping::TablePattern::everything(),
                                            .target = mapping::TablePattern::everything()}}};
  std::unique_ptr<Target> target_ = sqlite::engine().open_target({database.url()});
  process::Statistics statistics_;
  replicat::Router router_{rules_, *target_, statistics_};
};

void deliver(Site& from, Site& to, std::size_t most) {
  for (; most > 0 && !from.outbox.empty(); --most, from.outbox.pop_front())
    to.receive(from.outbox.front());
}

TEST_CASE("two sites neither echo nor lose a change, whenever their extracts are away") {
  const unsigned seed = Catch::rngSeed() + GENERATE(range(0U, 20U));
  CAPTURE(seed);
  std::mt19937 random{seed};
  std::array<Site, 2> sites;
  Site expected;

  for (int step = 0; step < 200; ++step) {
    const std::size_t side = random() % 2;
    Site& site = sites.at(side);
    const auto choice = random() % 16;
    if (choice < 7) {
      // Small amounts often cancel out, which leaves a row's story out of the net change.
      const Delta delta{random() % 4 == 0, static_cast<std::int64_t>(random() % 3),
                        random() % 2 == 0 ? 1 : -1};
      site.add(delta);
      expected.add(delta);
    } else if (choice < 11) {
      deliver(sites.at(1 - side), site, 1 + random() % 4);
    } else if (choice < 14) {
      site.capture.step();
    } else {
      site.capture.stop();
      site.database.execute(choice == 14 ? "PRAGMA wal_checkpoint(TRUNCATE)"
                                         : "VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
    }
  }

  for (std::size_t side = 0; side < 2; ++side) {
    sites.at(side).capture.step();
    deliver(sites.at(side), sites.at(1 - side), SIZE_MAX);
  }
  for (Site& site : sites) {
    site.capture.step();
    CHECK(site.outbox.empty());
    CHECK(site.sums() == expected.sums());
    CHECK(site.net_transactions > 1);
  }
}

}  // namespace
}  // namespace trailspan::test
