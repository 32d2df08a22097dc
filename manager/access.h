// ACCESSRULE. It only ever narrows what pairing allows.
#pragma once

#include "common/params/settings.h"

namespace trailspan::manager {

struct Access {
  std::string address{};
  bool is_task = false;
  bool is_own_home = false;
};

// Throws if the rules shut the caller out.
void check_access(std::vector<params::AccessRule> rules, const Access& access);

}  // namespace trailspan::manager
