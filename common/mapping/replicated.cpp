#include "common/mapping/replicated.h"

#include <algorithm>
#include <utility>

#include "common/base/log.h"

namespace trailspan::mapping {

bool Replicated::excludes(std::string_view tag) const {
  return !tag.empty() && std::ranges::any_of(excluded_tags, [&](const std::string& each) {
    return each == tag || each == kAnyTag;
  });
}

bool Replicated::takes(std::string_view tag) const {
  return tag.empty() || (!excludes(tag) && are_taken.value_or(!excluded_tags.empty()));
}

void Replicated::note_left_out() const {
  static bool has_warned = false;
  if (are_taken.has_value() || !excluded_tags.empty() || std::exchange(has_warned, true)) return;
  log::warning(log::Event::capture,
               "A replicat writes to the source, and its changes are left out so that none can "
               "come back. To pass them on, add GETREPLICATES; to confirm this, IGNOREREPLICATES.");
}

}  // namespace trailspan::mapping
