// Chooses the records that are shown and counted.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/params/cursor.h"
#include "common/trail/browser.h"

namespace trailspan::logdump {

// The browser has just returned the entry.
using Test = std::function<bool(const trail::Entry&, trail::Browser&)>;

class Filter {
 public:
  // Reads what follows FILTER.
  void read(params::Cursor& in);
  [[nodiscard]] bool passes(const trail::Entry& entry, trail::Browser& browser) const;
  // As the commands that would set it up.
  [[nodiscard]] std::vector<std::string> describe() const;

 private:
  // A record must meet every bound, no exclusion, and any or all of the inclusions.
  enum class Role : std::uint8_t { bound, exclusion, inclusion };

  struct Condition {
    Role role = Role::inclusion;
    std::string text{};
    Test test{};
  };

  void read_conditions(params::Cursor& in);

  std::vector<Condition> conditions_;
  bool matches_all_ = false;
  bool is_on_ = true;
};

// A date and perhaps a time of day, which need no quotes.
Timestamp read_time(params::Cursor& in);

}  // namespace trailspan::logdump
