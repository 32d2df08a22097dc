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

  void count(const Change& inverse);
  void count(const Stamp& transaction);

  [[nodiscard]] std::uint64_t transactions() const { return transactions_; }
  // The first and last transaction, then a line per table. They are not yet printable().
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  struct Operations {
    std::uint64_t inserts = 0;
    std::uint64_t updates = 0;
    std::uint64_t deletes = 0;
  };

  std::uint64_t transactions_ = 0;
  Stamp first_;  // in the order of the trail that is read
  Stamp last_;
  std::map<TableName, Operations> tables_;
};

}  // namespace trailspan::undo
