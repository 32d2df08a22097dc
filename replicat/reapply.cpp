#include "replicat/reapply.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/stop.h"
#include "common/base/text.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kMostFailuresShown = 10;

class Reapplier {
 public:
  Reapplier(const Session& session, Discards& discards, const mapping::TablePattern& tables)
      : session_{session}, discards_{discards}, tables_{tables} {}

  void take(const StoredDiscard& stored) {
    throw_if_stop_requested();
    const bool is_whole = stored.target.empty();
    if (!is_whole || !unit_.is_whole || stored.csn != unit_.csn) {
      finish_unit();
      unit_ = {.csn = stored.csn, .is_whole = is_whole};
      // One change that fails leaves nothing behind, but a transaction has to be rolled back.
      if (is_whole) session_.commit();
    }
    const KeptRecord kept = discards_.decode(stored);
    const bool is_asked_for = tables_.matches(*table_of(kept.record));
    unit_.is_asked_for = unit_.is_asked_for || is_asked_for;
    unit_.keys.push_back(stored.key);
    if (!unit_.failure.empty() || (!is_whole && !is_asked_for)) return;
    try {
      apply(stored, kept);
    } catch (const Error& error) {
      if (error.recovery() != Recovery::needs_operator) throw;
      unit_.failure = fmt::format("{}: {}.", error.explanation().failed, error.explanation().cause);
    }
  }

  Job::Outcome finish() {
    finish_unit();
    session_.commit();
    outcome_.lines.push_back(fmt::format("Reapplied {}.", counted(applied_, "change")));
    if (left_ > 0)
      outcome_.failures.push_back(
          fmt::format("{} failed again, and can be reapplied later.", counted(left_, "change")));
    return std::move(outcome_);
  }

 private:
  struct Unit {
    std::string csn{};
    bool is_whole = false;
    bool is_asked_for = false;
    std::vector<std::int64_t> keys{};
    std::string failure{};
  };

  void apply(const StoredDiscard& stored, const KeptRecord& kept) {
    const std::string failed =
        fmt::format("cannot reapply a change of {}, from CSN {}", stored.source, stored.csn);
    const auto* change = std::get_if<Change>(&kept.record);
    if (change == nullptr)
      throw Error{{.failed = failed, .cause = "it is a truncate or a gap, so LOAD the table"}};
    if (stored.key != 0 && blocked_.contains(stored.key))
      throw Error{{.failed = failed, .cause = "an earlier change of its row has to come first"}};
    std::vector<const Destination*> destinations = session_.router.destinations(*change->table);
    std::erase_if(destinations, [&](const Destination* each) {
      return !stored.target.empty() && each->route.target.text() != stored.target;
    });
    if (destinations.empty())
      throw Error{{.failed = failed, .cause = "no MAP leads to its target any more"}};
    session_.applier.begin(kept.transaction, {});
    for (const Destination* destination : destinations)
      session_.applier.take_strictly(*destination, *change);
    session_.applier.flush();
    session_.target.remove_discards(discards_.owner(), {.number = stored.number});
  }

  void finish_unit() {
    process::Statistics& statistics = session_.worker.monitor.statistics();
    if (unit_.failure.empty() && unit_.is_asked_for) {
      applied_ += unit_.keys.size();
      statistics.commit();
      return;
    }
    if (unit_.is_whole) session_.target.roll_back();
    session_.applier.clear();
    statistics.roll_back();
    blocked_.insert(unit_.keys.begin(), unit_.keys.end());
    if (!unit_.is_asked_for) return;
    left_ += unit_.keys.size();
    if (outcome_.failures.size() < kMostFailuresShown) outcome_.failures.push_back(unit_.failure);
  }

  const Session& session_;
  Discards& discards_;
  const mapping::TablePattern& tables_;

  Unit unit_;
  std::set<std::int64_t> blocked_;
  std::uint64_t applied_ = 0;
  std::uint64_t left_ = 0;
  Job::Outcome outcome_;
};

}  // namespace

Job::Outcome reapply(const Session& session, Discards& discards,
                     const mapping::TablePattern& tables) {
  session.commit();
  Reapplier reapplier{session, discards, tables};
  for_each_discard(session.target, discards.owner(),
                   [&](const StoredDiscard& each) { reapplier.take(each); });
  return reapplier.finish();
}

}  // namespace trailspan::replicat
