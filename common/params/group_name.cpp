#include "common/params/group_name.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/error.h"
#include "common/base/text.h"

namespace trailspan {

GroupName::GroupName(std::string_view typed) : text_{to_upper(typed)} {
  constexpr std::string_view kAllowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
  constexpr std::array<std::string_view, 6> kReserved{"ALL", "ER",      "EXTRACT",
                                                      "MGR", "MANAGER", "REPLICAT"};
  if (text_.empty() || text_.size() > 8 || text_.find_first_not_of(kAllowed) != std::string::npos ||
      std::ranges::count(kReserved, text_) > 0) {
    throw Error{{.failed = fmt::format("'{}' cannot name a group", without_passwords(typed)),
                 .remedy = "Use up to 8 letters, digits or underscores, and not ALL, ER, MGR, "
                           "MANAGER, EXTRACT or REPLICAT."}};
  }
}

bool GroupPattern::matches(GroupKind kind, const GroupName& group) const {
  return (kind == GroupKind::replicat ? replicats : extracts) && wildcard_match(name, group.text());
}

}  // namespace trailspan
