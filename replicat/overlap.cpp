#include "replicat/overlap.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "replicat/planner.h"

namespace trailspan::replicat {
namespace {

constexpr std::uint64_t kLongestSetback = 1024;
constexpr Duration kLongestDisuse = 5s;
// What it takes to make up for preparing one more table a second time.
constexpr std::uint64_t kChangesPerTable = 500;

// Without a key only inserts are sure not to meet, and a column of the target's own may number
// them.
bool is_told_apart(const PendingChange& change) {
  const Destination& destination = *change.destination;
  return destination.route.key_kind == KeyKind::unique ||
         (change.operation == Operation::insert && destination.writes_every_column);
}

// Of the old row and the new one. Zero for a row that has no key.
std::array<std::uint64_t, 2> key_hashes(const PendingChange& change) {
  const Destination& destination = *change.destination;
  if (destination.route.key_kind != KeyKind::unique) return {};
  const auto hash = [&](const Cell* row) {
    return ByKey{&destination.route.key}(row) + destination.lane;
  };
  const auto& [before, after] = change.row;
  const std::uint64_t first = hash(before != nullptr ? before : after);
  return {first, before == nullptr || after == nullptr || before == after ? first : hash(after)};
}

// Code on the target and conflict rules may look at any row.
bool are_plain(const Batch& batch) {
  return std::ranges::none_of(batch.changes(), [](const PendingChange& change) {
    return change.destination->reacts || change.destination->conflicts;
  });
}

bool apply_as_sets(Target& target, std::span<const PendingChange> changes, Batch& memory) {
  std::vector<RowSet> sets;
  for (const auto& [lane, its_changes] : by_lane(changes))
    plan_net_change(its_changes, memory, sets);
  return sets.empty() || !target.apply(sets);
}

}  // namespace

void Footprint::add(const PendingChange& change) {
  const Destination* const destination = change.destination;
  if (destination->lane >= lanes_.size()) lanes_.resize(destination->lane + 1);
  Lane& lane = lanes_[destination->lane];
  if (!std::exchange(lane.is_used, true)) lane.only = destination;
  if (lane.only != destination || !is_told_apart(change)) lane.only = nullptr;
  for (const std::uint64_t hash : key_hashes(change)) {
    if (hash != 0) keys_.insert(hash);
  }
}

bool Footprint::meets(const PendingChange& change) const {
  const std::size_t lane = change.destination->lane;
  if (lane >= lanes_.size() || !lanes_[lane].is_used) return false;
  return lanes_[lane].only != change.destination || !is_told_apart(change) ||
         std::ranges::any_of(key_hashes(change), [&](auto hash) { return keys_.contains(hash); });
}

bool Overlap::takes(const Batch& group) {
  changes_seen_ += group.changes().size();
  if (groups_to_pass_ > 0) {
    --groups_to_pass_;
    return false;
  }
  if (is_running() || !target_.can_leave_to_twin() || !are_plain(group)) return false;
  if (twin_ && generation_ == router_.generation()) return true;
  const auto is_too_many = [&](const PendingChange& change) {
    return change.destination->lane * kChangesPerTable > changes_seen_;
  };
  if (std::ranges::any_of(group.changes(), is_too_many)) return false;
  twin_.reset();
  described_.clear();
  generation_ = router_.generation();
  try {
    twin_ = target_.open_twin();
  } catch (const Error& error) {
    log::info(log::Event::apply, fmt::format("Catching up with one session: {}", error.what()));
    back_off();
  }
  return twin_ != nullptr;
}

void Overlap::start(std::unique_ptr<Batch> group, const trail::Position& end, std::string csn) {
  footprint_ = {};
  for (const PendingChange& change : group->changes()) footprint_.add(change);
  outcome_ =
      std::async(std::launch::async, [this, group = std::move(group), end, csn = std::move(csn)] {
        return apply_and_commit(*group, end, csn);
      });
}

bool Overlap::apply_and_commit(Batch& group, const trail::Position& end, const std::string& csn) {
  bool is_applied = false;
  try {
    for (const PendingChange& change : group.changes()) {
      if (described_.insert(change.destination).second)
        twin_->describe(change.destination->route.target);
    }
    is_applied = apply_as_sets(*twin_, group.changes(), group);
    if (is_applied) twin_->commit(end, csn, Durability::lazy);
  } catch (const Error& error) {
    // Only a new claim can tell what has become of a commit.
    if (is_applied) throw Error{Recovery::retry, error.explanation()};
  }
  if (!is_applied) twin_.reset();  // at once, since the first session may be waiting for its locks
  return is_applied;
}

void Overlap::go_ahead(Batch& next) {
  if (!are_plain(next)) return;
  std::vector<PendingChange> ahead;
  std::vector<PendingChange> waiting;
  for (const PendingChange& change : next.changes()) {
    const bool waits = footprint_.meets(change);
    if (waits) footprint_.add(change);
    (waits ? waiting : ahead).push_back(change);
  }
  if (apply_as_sets(target_, ahead, next)) {
    next.replace(std::move(waiting));
    setback_ -= setback_ / 8;
  } else {
    back_off();
  }
}

bool Overlap::finish() {
  last_used_ = now();
  footprint_ = {};
  const bool is_committed = outcome_.get();
  if (!is_committed) back_off();
  return is_committed;
}

void Overlap::tend() {
  if (!is_running() && now() - last_used_ > kLongestDisuse) twin_.reset();
}

void Overlap::back_off() { groups_to_pass_ = setback_ = std::min(4 * setback_, kLongestSetback); }

}  // namespace trailspan::replicat
