#include "tests/support/bank.h"

#include <fmt/core.h>

#include <random>
#include <stdexcept>

#include "common/base/descriptor.h"
#include "tests/support/system.h"

namespace trailspan::test {

void create_bank(Database& database) {
  database.execute(R"(
    CREATE TABLE branches (id INTEGER PRIMARY KEY, name VARCHAR(20) NOT NULL UNIQUE, cents BIGINT);
    CREATE TABLE accounts (id INTEGER PRIMARY KEY, branch INTEGER, cents BIGINT NOT NULL DEFAULT 0,
                           note VARCHAR(80) DEFAULT 'none', FOREIGN KEY (branch) REFERENCES branches (id));
    CREATE INDEX accounts_by_branch ON accounts (branch, cents);
    CREATE TABLE payments (account INTEGER, cents INTEGER))");
}

std::string with_numbers(int count) {
  return fmt::format(
      "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {}) ", count);
}

void fill_bank(Database& database, int accounts) {
  database.execute("INSERT INTO branches VALUES (1, 'north', 0), (2, 'south', 0)");
  database.execute(with_numbers(accounts) +
                   "INSERT INTO accounts SELECT i, 1 + i % 2, i, 'a note that takes up some room "
                   "in the trail, for account ' || i FROM n");
  database.execute("INSERT INTO payments SELECT id, -1 FROM accounts WHERE id <= 100");
}

BankClerk::BankClerk(const Database& database, int accounts)
    : thread_{[this, accounts,
               session = std::shared_ptr{database.connect()}](const std::stop_token& stop) {
        try {
          work(stop, *session, accounts);
        } catch (const std::exception& failure) {
          failure_ = failure.what();
          has_failed_ = true;
        }
      }} {
  await_progress();
}

void BankClerk::work(const std::stop_token& stop, Database& session, int accounts) {
  std::mt19937 random{static_cast<unsigned>(accounts)};
  for (int id = std::stoi(session.value("SELECT max(id) FROM accounts")) + 10;
       !stop.stop_requested(); ++id) {
    session.execute(fmt::format(R"(
      BEGIN;
      UPDATE accounts SET cents = cents + 7 WHERE id = {0};
      UPDATE branches SET cents = cents + 7 WHERE id = 1;
      INSERT INTO payments VALUES ({0}, 7);
      INSERT INTO accounts (id, branch) VALUES ({1}, 2);
      UPDATE accounts SET id = -id WHERE id = {1} - 3;
      DELETE FROM accounts WHERE id = 6 - {1};
      COMMIT)",
                                1 + random() % static_cast<unsigned>(accounts), id));
    ++commits_;
    wait_readable(-1, 1ms);  // leaves the processor to what is being tested
  }
}

void BankClerk::await_progress() const {
  const int before = commits_;
  wait_until("the clerk has written", [&] { return has_failed_ || commits_ > before + 10; });
  if (has_failed_) throw std::runtime_error{failure_};
}

void BankClerk::finish() {
  await_progress();
  thread_.request_stop();
  thread_.join();
}

}  // namespace trailspan::test
