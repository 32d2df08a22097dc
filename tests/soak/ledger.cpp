#include "tests/soak/ledger.h"

#include <fmt/core.h>

#include <array>
#include <random>
#include <stdexcept>

#include "common/base/time.h"

namespace trailspan::test {
namespace {

constexpr unsigned kAccounts = 500;
constexpr int kCents = 1000;
constexpr std::int64_t kAuditedRows = 1000;

// Some are large, and leave every account changed.
std::string transaction(std::mt19937& random) {
  const std::array values{random() % kAccounts, random() % kAccounts, 1 + random() % 99};
  const std::string transfer = random() % 100 == 0
                                   ? "UPDATE accounts SET cents = cents + 1 - id % 2 * 2"
                                   : fmt::format(
                                         "UPDATE accounts SET cents = cents - {2} WHERE id = {0}; "
                                         "UPDATE accounts SET cents = cents + {2} WHERE id = {1}",
                                         values[0], values[1], values[2]);
  return fmt::format(
      "BEGIN; {}; UPDATE counter SET n = n + 1; INSERT INTO journal SELECT n, {} FROM counter; "
      "COMMIT",
      transfer, values[2]);
}

std::optional<Rows> try_query(Database& database, const std::string& sql) {
  try {
    return database.query(sql);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace

void create_ledger(Database& database) {
  std::string accounts;
  for (unsigned id = 0; id < kAccounts; ++id)
    accounts += fmt::format("{}({}, {}, '{:.>80}')", id == 0 ? "" : ", ", id, kCents, id);
  database.execute(fmt::format(R"(
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, cents BIGINT, note VARCHAR(200));
    CREATE TABLE counter (id INTEGER PRIMARY KEY, n BIGINT);
    CREATE TABLE journal (n BIGINT, cents INTEGER);
    CREATE INDEX by_count ON journal (n);
    INSERT INTO counter VALUES (1, 0);
    INSERT INTO accounts VALUES {})",
                               accounts));
}

std::optional<std::int64_t> read_counter(Database& database) {
  const auto rows = try_query(database, "SELECT n FROM counter");
  return rows ? std::optional{std::stoll(rows->at(0))} : std::nullopt;
}

Ledger::Ledger(const Database& source, const Database& target, unsigned seed)
    : writer_{[this, seed, session = std::shared_ptr{source.connect()}](
                  const std::stop_token& stop) { write(stop, *session, seed); }},
      auditor_{[this, session = std::shared_ptr{target.connect()}](const std::stop_token& stop) {
        audit(stop, *session);
      }} {}

void Ledger::write(const std::stop_token& stop, Database& source, unsigned seed) {
  for (std::mt19937 random{seed}; !stop.stop_requested(); std::this_thread::sleep_for(25ms)) {
    const std::scoped_lock lock{writing_};
    if (!try_query(source, transaction(random))) try_query(source, "ROLLBACK");
  }
}

// One statement sees one state. Older rows of the journal are left to the full comparisons.
void Ledger::audit(const std::stop_token& stop, Database& target) {
  const std::string recent =
      fmt::format("FROM journal WHERE journal.n > counter.n - {}", kAuditedRows);
  const std::string sql = fmt::format(
      "SELECT n, (SELECT sum(cents) FROM accounts), (SELECT count(*) {0}), "
      "(SELECT count(DISTINCT journal.n) {0}), (SELECT coalesce(max(n), 0) FROM journal) FROM "
      "counter",
      recent);
  for (; !stop.stop_requested(); std::this_thread::sleep_for(200ms)) {
    const std::optional<Rows> rows = try_query(target, sql);
    if (!rows) continue;
    const std::string found = rows->empty() ? "0" : rows->front();
    const std::int64_t count = std::stoll(found);
    const std::string expected = fmt::format("{0}|{1}|{2}|{2}|{0}", count, kAccounts * kCents,
                                             std::min<std::int64_t>(count, kAuditedRows));
    ++audits_;
    if (found == expected) continue;
    const std::scoped_lock lock{finding_mutex_};
    finding_ = fmt::format("the target has shown {} in place of {}", found, expected);
  }
}

void Ledger::check() {
  const std::scoped_lock lock{finding_mutex_};
  if (!finding_.empty()) throw std::runtime_error{finding_};
}

}  // namespace trailspan::test
