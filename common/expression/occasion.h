// What @GETENV can tell that a change does not hold itself.
#pragma once

#include <optional>
#include <string>

#include "common/model/record.h"

namespace trailspan::expression {

// Why a change could not be applied.
struct LastError {
  static constexpr int kDuplicate = 1;
  static constexpr int kMissing = 1403;

  int number = 0;  // one of those, that of a RAISEERROR, or 0
  std::string sqlstate{};
  std::string message{};
  bool is_of_mapping = false;  // and not of the database
};

// The transaction that changes belong to. Loaded rows have none, and bear the time of their load.
struct Occasion {
  std::string csn{};
  std::string transaction_id{};
  Timestamp commit_time = wall_clock();
  std::optional<LastError> error{};

  void note(const Begin& begin) {
    csn = begin.csn;
    transaction_id = begin.transaction_id;
    commit_time = begin.commit_time;
  }
};

}  // namespace trailspan::expression
