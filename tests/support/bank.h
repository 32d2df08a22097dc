// A small application, in SQL that every engine understands.
#pragma once

#include <atomic>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/database.h"

namespace trailspan::test {

// `payments` has no key.
inline const std::vector<std::string> kBankTables{"accounts", "branches", "payments"};

void create_bank(Database& database);
// Accounts 1 to `accounts`, and a payment for each of the first hundred.
void fill_bank(Database& database, int accounts);

// "n (i)", the numbers from 1 on, to begin a statement with.
std::string with_numbers(int count);

// Until it goes out of scope, it pays into the first `accounts` accounts, and opens, renumbers and
// closes others. Branch 1 changes in every transaction.
class BankClerk {
 public:
  BankClerk(const Database& database, int accounts);

  // Returns once it has committed some more. Throws if it has failed.
  void await_progress() const;
  // Stops it, and throws if it has failed.
  void finish();

 private:
  void work(const std::stop_token& stop, Database& session, int accounts);

  std::atomic<int> commits_ = 0;
  std::atomic<bool> has_failed_ = false;
  std::string failure_;
  std::jthread thread_;
};

}  // namespace trailspan::test
