// Gathers events into transactions. Logged does not mean committed: a transaction may still roll
// back to a savepoint, or be only prepared, so nothing is passed on before its end.
#pragma once

#include <map>
#include <string>

#include "common/base/time.h"
#include "engines/mysql/binlog.h"
#include "engines/mysql/spool.h"

namespace trailspan::mysql {

struct Transaction {
  enum class Outcome : std::uint8_t { committed, prepared, commits_prepared, rolled_back };

  Spool events;  // only table maps, rows and statements
  Outcome outcome = Outcome::committed;
  std::uint64_t start = 0;  // its offset in the file
  std::string gtid{};
  Timestamp time{};
  std::string xa{};  // its name, if it has two phases
};

class Assembler {
 public:
  Assembler(Binlog& binlog, const Path& folder) : binlog_{binlog}, open_{Spool{folder}} {}

  // The transaction that the event ends, if any. It lasts until the next call.
  Transaction* take(const Event& event);
  [[nodiscard]] bool is_between_transactions() const { return !is_open_; }

 private:
  void begin(const Event& event);
  void read_mariadb_gtid(const Event& event);
  void read_mysql_gtid(const Event& event);
  // Each returns whether the transaction has ended.
  bool add(const Event& event);
  bool add_statement(const Event& event);
  bool add_payload(const Event& event);

  Binlog& binlog_;
  Transaction open_;
  bool is_open_ = false;
  bool is_one_statement_ = false;
  bool has_exact_time_ = false;
  std::map<std::string, std::uint64_t> savepoints_;
};

// Passes on the transactions of one file, for as long as `take` returns true.
void scan_file(const DatabaseAddress& address, const std::string& file, const Path& folder,
               const std::function<bool(Transaction&, const Binlog&)>& take);

}  // namespace trailspan::mysql
