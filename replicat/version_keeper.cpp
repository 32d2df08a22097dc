#include "replicat/version_keeper.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/log.h"
#include "common/protocol/outlet.h"

namespace trailspan::replicat {
namespace {

constexpr Duration kNoticeableSkew = 5s;
// Longer than any transaction stays open, and than any clock is set back.
constexpr std::chrono::days kMargin{7};

}  // namespace

VersionKeeper::VersionKeeper(const process::Worker& worker, Target& target)
    : worker_{worker},
      target_{target},
      is_two_way_{worker.settings.switches.conflicts.is_two_way} {}

void VersionKeeper::note(const Begin& begin) {
  if (!is_two_way_ || begin.csn.empty()) return;
  reached_ = begin.commit_time;
  const Duration ahead = begin.commit_time - wall_clock();
  if (ahead < kNoticeableSkew || !warning_.due()) return;
  log::warning(log::Event::conflict,
               fmt::format("The source's clock is {} ahead of this host's, so its writes win "
                           "conflicts that they should lose. Synchronise the clocks.",
                           format_duration(ahead)));
}

void VersionKeeper::pass_over(const Record& record) {
  if (const auto* change = std::get_if<Change>(&record); change != nullptr && is_two_way_)
    passed_over_ = std::max(passed_over_, change->version);
}

void VersionKeeper::tend() {
  if (passed_over_ != Version::none) target_.pass_version(std::exchange(passed_over_, {}));
  if (reached_ && forgetting_.due())
    target_.forget_versions(version_at(std::min(*reached_, wall_clock()) - kMargin));
}

void VersionKeeper::idle() {
  if (is_two_way_ && asking_.due()) protocol::send_upstream(worker_.group.input, Marker{});
}

}  // namespace trailspan::replicat
