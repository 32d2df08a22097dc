// An application whose tables show any transaction that is lost, doubled or torn: transfers that
// keep a sum, a counter with no gaps, and a journal with no key that has one row for each count.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "tests/support/database.h"

namespace trailspan::test {

inline const std::vector<std::string> kLedgerTables{"accounts", "counter", "journal"};

void create_ledger(Database& database);
// Of the transactions that it holds; nothing if it cannot be reached.
std::optional<std::int64_t> read_counter(Database& database);

// Writes to the source and audits the target, each on a thread, whether or not they are up.
class Ledger {
 public:
  Ledger(const Database& source, const Database& target, unsigned seed);

  // No transaction is under way for as long as the result is held.
  std::unique_lock<std::mutex> pause() { return std::unique_lock{writing_}; }
  // Throws if an audit has failed.
  void check();
  [[nodiscard]] std::uint64_t audits() const { return audits_; }

 private:
  void write(const std::stop_token& stop, Database& source, unsigned seed);
  void audit(const std::stop_token& stop, Database& target);

  std::mutex writing_;
  std::mutex finding_mutex_;
  std::string finding_;
  std::atomic<std::uint64_t> audits_ = 0;
  std::jthread writer_;
  std::jthread auditor_;
};

}  // namespace trailspan::test
