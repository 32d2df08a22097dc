#include "tools/trailspan/suspects.h"

#include <algorithm>
#include <utility>

namespace trailspan::tool {
namespace {

using snapshot::kSource;
using snapshot::kTarget;

// How long no row must have been cleared. A target that is being written may be some way behind.
constexpr Duration kPatienceWhenStill = 2s;
constexpr Duration kPatienceWhenLive = 10s;

}  // namespace

void Suspects::review(snapshot::Comparison& comparison) {
  std::vector<snapshot::Difference>& differences = comparison.differences();
  moving_rows_ += std::erase_if(
      differences, [&](const snapshot::Difference& each) { return is_moving(comparison, each); });
  if (std::exchange(left_, differences.size()) != differences.size()) last_progress_ = now();
  if (std::exchange(target_hash_, comparison.target_hash()) != comparison.target_hash() &&
      reviews_ > 0)
    target_is_live_ = true;
  ++reviews_;
  last_review_ = now();
}

bool Suspects::is_settled() const {
  return left_ == 0 || last_review_ - last_progress_ >=
                           (target_is_live_ ? kPatienceWhenLive : kPatienceWhenStill);
}

bool Suspects::is_moving(const snapshot::Comparison& comparison,
                         const snapshot::Difference& difference) {
  const auto& [source, target] = difference.images;
  const auto [entry, is_new] = by_key_.try_emplace(difference.key, Suspect{difference});
  auto& [first, wrong_throughout, source_moved, target_moved] = entry->second;
  const ColumnList wrong =
      source && target ? comparison.differing_columns(*source, *target) : ColumnList{};
  if (is_new) wrong_throughout = wrong;
  if (reviews_ == 0) return false;

  source_moved = source_moved || source != first.images[kSource];
  target_moved = target_moved || target != first.images[kTarget];
  const ColumnList changed = source && first.images[kSource]
                                 ? comparison.differing_columns(*source, *first.images[kSource])
                                 : ColumnList{};
  std::erase_if(wrong_throughout, [&](std::size_t column) {
    return std::ranges::count(wrong, column) == 0 || std::ranges::count(changed, column) > 0;
  });
  return source_moved && target_moved && wrong_throughout.empty();
}

}  // namespace trailspan::tool
