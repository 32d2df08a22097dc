// What a reversal will write, for a person to check before it is applied.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "common/model/record.h"

namespace trailspan::undo {

class Summary {
 public:
  struct Stamp {
    std::string csn{};
    Timestamp commit_time{};
  };

  struct Operations {
    std::uint64_t inserts = 0;
    std::uint64_t updates = 0;
    std::uint64_t deletes = 0;
    bool has_key = true;
  };

  void count(const Change& inverse);
  void count(const Stamp& transaction);

  [[nodiscard]] std::uint64_t transactions() const { return transactions_; }
  [[nodiscard]] std::uint64_t changes() const;
  [[nodiscard]] const std::map<TableName, Operations>& tables() const { return tables_; }
  [[nodiscard]] const Stamp& first() const { return first_; }
  [[nodiscard]] const Stamp& last() const { return last_; }
  // The first and last transaction, then a line per table. They are not yet printable().
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  std::uint64_t transactions_ = 0;
  Stamp first_;  // in the order of the trail that is read
  Stamp last_;
  std::map<TableName, Operations> tables_;
};

}  // namespace trailspan::undo
