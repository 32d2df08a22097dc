#include "replicat/collisions.h"

#include <algorithm>
#include <array>

#include "replicat/planner.h"

namespace trailspan::replicat {

bool resolve_collision(const PendingChange& change, const Rejection& rejection, Target& target) {
  const Route& route = change.destination->route;
  const Cell* const before = change.row.before;
  const Cell* const after = change.row.after;
  const auto attempt = [&](std::initializer_list<RowChange> rows) {
    std::vector<RowSet> sets;
    for (const RowChange& row : rows) sets.push_back(single_row(route, row));
    return !target.apply(sets);
  };
  const RowChange overwrite{after, after};
  const bool has_key = route.key_kind != KeyKind::whole_row;
  if (change.operation == Operation::insert) return has_key && attempt({overwrite});

  const bool is_missing = rejection.error.empty() && rejection.matched == 0;
  const bool moves =
      has_key && after != nullptr &&
      std::ranges::any_of(route.key, [&](std::size_t i) { return before[i] != after[i]; });
  if (!moves) return is_missing;
  if (!is_missing) return attempt({{before, nullptr}, overwrite});
  // A row cannot be made from a change that leaves values out.
  const bool is_whole =
      std::ranges::all_of(route.copied_columns(), [&](std::size_t i) { return after[i].sent(); });
  return attempt({overwrite}) || (is_whole && attempt({{nullptr, after}}));
}

bool insert_missing_row(const PendingChange& change, const Rejection& rejection, Target& target) {
  if (change.operation != Operation::update || !rejection.error.empty() || rejection.matched != 0)
    return false;
  const Route& route = change.destination->route;
  std::vector<Cell> row(route.target_columns.size());
  for (const std::size_t i : route.copied_columns()) {
    row[i] = change.row.after[i].sent() ? change.row.after[i] : change.row.before[i];
    if (!row[i].sent()) return false;
  }
  return !target.apply(std::array{single_row(route, {nullptr, row.data()})});
}

}  // namespace trailspan::replicat
