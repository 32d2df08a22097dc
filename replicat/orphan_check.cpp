#include "replicat/orphan_check.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "common/base/text.h"

namespace trailspan::replicat {
namespace {

bool has_new_parent(RowChange row, const ColumnList& key) {
  // A merged update has one image.
  return std::ranges::all_of(key, [&](std::size_t i) { return row.after[i].has_value(); }) &&
         (row.before == nullptr || row.before == row.after || !ByKey{&key}(row.before, row.after));
}

}  // namespace

OrphanCheck::OrphanCheck(std::span<const PendingChange> changes) {
  for (const PendingChange& change : changes) {
    const ConflictPlan* const plan = change.destination->conflicts.get();
    if (plan == nullptr || change.row.after == nullptr) continue;
    for (const ConflictPlan::Parent& parent : plan->parents) {
      if (!has_new_parent(change.row, parent.route.key)) continue;
      Child& child = children_[&parent].emplace_back(Child{{}, std::string{change.origin->csn}});
      encode_row({change.row.after, plan->table.columns.size()}, child.row);
    }
  }
}

void OrphanCheck::run(Target& target, Discards& discards) const {
  for (const auto& [parent, children] : children_) {
    const Table& table = *parent->route.source;
    const std::size_t width = table.columns.size();
    std::vector<Cell> cells(children.size() * width);
    std::vector<RowChange> keys;
    for (const Child& child : children) {
      const std::span<Cell> row = std::span{cells}.subspan(keys.size() * width, width);
      decode_row({child.row}, row);
      keys.push_back({row.data()});
    }
    const LockedRows parents = target.lock(parent->route, keys);
    std::vector<const Child*> suspects;
    for (std::size_t i = 0; i < children.size(); ++i) {
      if (parents.rows[i]) continue;
      keys[suspects.size()] = keys[i];
      suspects.push_back(&children[i]);
    }
    if (suspects.empty()) continue;

    // A later change of the batch may have taken the child away too.
    keys.resize(suspects.size());
    const LockedRows present = target.lock(parent->child, std::move(keys));
    const std::string why =
        fmt::format("ORPHAN: it is applied, and has no parent in {}.", parent->route.target.text());
    std::uint64_t orphans = 0;
    for (std::size_t i = 0; i < suspects.size(); ++i) {
      if (!present.rows[i]) continue;
      discards.note_conflict(Change::between(table, {}, {suspects[i]->row}), suspects[i]->csn, why);
      ++orphans;
    }
    if (orphans == 0) continue;
    log::warning(log::Event::conflict,
                 fmt::format("{} of {} came with no parent in {}. See the discard file.",
                             counted(orphans, "row"), parent->child.target.text(),
                             parent->route.target.text()));
  }
}

}  // namespace trailspan::replicat
