#include "manager/access.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace trailspan::manager {

void check_access(std::vector<params::AccessRule> rules, const Access& access) {
  // A task writes a trail too, so what denies trails denies it.
  std::erase_if(rules, [&](const params::AccessRule& rule) {
    return !(access.is_task ? rule.covers_tasks || (rule.covers_trails && !rule.allows)
                            : rule.covers_trails);
  });
  std::ranges::stable_sort(rules, {}, &params::AccessRule::priority);
  const auto rule = std::ranges::find_if(rules, [&](const params::AccessRule& each) {
    return wildcard_match(each.address, access.address);
  });
  if (rule != rules.end()
          ? rule->allows
          : access.is_own_home || std::ranges::none_of(rules, &params::AccessRule::allows))
    return;
  throw Error{{.failed = fmt::format("access is denied to {}", access.address),
               .cause = rule != rules.end() ? "the ACCESSRULE at " + rule->place + " says so"
                                            : "no ACCESSRULE allows that address",
               .remedy = "Change the receiving manager's mgr.prm, and run REFRESH MANAGER there."}};
}

}  // namespace trailspan::manager
