#include "replicat/apply.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "replicat/planner.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kMostKeyColumnsShown = 8;
// A plan of single rows is large beside the changes themselves, so it is made a piece at a time.
constexpr std::size_t kRowsPerPlainPlan = 5000;

std::string describe_key(const PendingChange& change) {
  const Route& route = change.destination->route;
  const Cell* const cells = change.row.before != nullptr ? change.row.before : change.row.after;
  std::vector<std::string> parts;
  for (const std::size_t column : route.key) {
    const Column& definition = route.source->columns[column];
    parts.push_back(fmt::format("{} = {}", definition.name, describe(definition, cells[column])));
  }
  if (parts.size() > kMostKeyColumnsShown) {
    parts.resize(kMostKeyColumnsShown);
    parts.emplace_back("...");
  }
  return join(parts, ", ");
}

Rejected explain(const PendingChange& change, const Rejection& rejection) {
  const char* verb = change.operation == Operation::insert ? "insert" : "update";
  if (change.operation == Operation::remove) verb = "delete";
  const auto& [csn, start] = *change.origin;
  Explanation explanation{
      .failed = fmt::format("cannot {} row ({}) of {}, from the transaction with CSN {} at trail "
                            "file {} RBA {}",
                            verb, describe_key(change), change.destination->route.target.text(),
                            csn, start.location.file, start.location.offset),
      .cause = rejection.error,
      .remedy =
          "Mend the target, then start the replicat again; it resumes with this transaction."};
  if (rejection.error.empty() && change.operation == Operation::insert) {
    explanation.cause = "a trigger or rule on the target dropped it";
  } else if (rejection.error.empty()) {
    explanation.cause = rejection.matched == 0
                            ? "the target has no such row"
                            : fmt::format("{} rows of the target have that key", rejection.matched);
  }
  return {std::move(explanation), start};
}

void apply_row_by_row(Changes changes, Target& target) {
  while (!changes.empty()) {
    const Changes piece = changes.first(std::min(changes.size(), kRowsPerPlainPlan));
    changes = changes.subspan(piece.size());
    std::vector<RowSet> sets;
    plan_row_by_row(piece, sets);
    if (const auto rejection = target.apply(sets))
      throw explain(*piece[rejection->set], *rejection);
  }
}

void apply_net_change(Batch& batch, Target& target) {
  // The target checks no foreign key and runs no code of its own, so tables are independent.
  std::map<std::size_t, std::vector<const PendingChange*>> lanes;
  for (const PendingChange& change : batch.changes())
    lanes[change.destination->lane].push_back(&change);

  std::vector<RowSet> sets;
  for (const auto& [lane, changes] : lanes) plan_net_change(changes, batch, sets);
  if (!target.apply(sets)) return;

  // Only the tables that reject their sets go row by row.
  for (const auto& [lane, changes] : lanes) {
    sets.clear();
    plan_net_change(changes, batch, sets);
    if (lanes.size() == 1 || target.apply(sets)) apply_row_by_row(changes, target);
  }
}

}  // namespace

void apply(Batch& batch, Method method, Target& target) {
  if (batch.changes().empty()) return;
  const auto reacts = [](const PendingChange& change) { return change.destination->reacts; };
  if (method == Method::net_change && std::ranges::none_of(batch.changes(), reacts)) {
    apply_net_change(batch, target);
  } else {
    std::vector<const PendingChange*> all;
    for (const PendingChange& change : batch.changes()) all.push_back(&change);
    apply_row_by_row(all, target);
  }
  batch.clear();
}

}  // namespace trailspan::replicat
