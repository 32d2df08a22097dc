#pragma once

#include <cstdint>

#include "common/params/settings.h"

namespace trailspan::manager {

// Counts one group's automatic restarts against AUTORESTART.
class RestartBudget {
 public:
  // For an abend at `moment`: false if the group has had all its restarts. The first is free, so
  // RETRIES n allows n + 1 of them. The count starts afresh RESETMINUTES after the first.
  bool spend(const params::RestartRule& rule, Instant moment) {
    if (spent_ == 0 || moment - since_ >= rule.reset) {
      spent_ = 0;
      since_ = moment;
    }
    return spent_++ <= rule.retries;
  }

 private:
  std::uint64_t spent_ = 0;
  Instant since_;
};

}  // namespace trailspan::manager
