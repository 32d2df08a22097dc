#include "replicat/apply.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "common/base/text.h"
#include "common/model/value_text.h"
#include "engines/api/publisher.h"
#include "replicat/planner.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kMostKeyColumnsShown = 8;
// A plan of single rows is large beside the changes themselves, so it is made a piece at a time.
constexpr std::size_t kRowsPerPlainPlan = 5000;
constexpr std::size_t kRowsPerPiece = 512;
constexpr std::size_t kPiecesPerPiece = 8;
constexpr int kCalmBatches = 8;

std::string describe_cells(const PendingChange& change, const ColumnList& columns) {
  const Route& route = change.destination->route;
  const Cell* const cells = change.row.before != nullptr ? change.row.before : change.row.after;
  std::vector<std::string> parts;
  for (const std::size_t column : columns) {
    const Column& definition = route.source->columns[column];
    parts.push_back(fmt::format("{} = {}", definition.name, describe(definition, cells[column])));
  }
  if (parts.size() > kMostKeyColumnsShown) {
    parts.resize(kMostKeyColumnsShown);
    parts.emplace_back("...");
  }
  return join(parts, ", ");
}

std::vector<const PendingChange*> pointers_to(std::span<const PendingChange> changes) {
  std::vector<const PendingChange*> pointers;
  pointers.reserve(changes.size());
  for (const PendingChange& change : changes) pointers.push_back(&change);
  return pointers;
}

void apply_row_by_row(Changes changes, Target& target, const Rescue& rescue) {
  // A rejection takes its whole piece back, so pieces stay small while there are collisions.
  for (std::size_t size = kRowsPerPlainPlan; !changes.empty();) {
    const Changes piece = changes.first(std::min(changes.size(), size));
    std::vector<RowSet> sets;
    plan_row_by_row(piece, sets);
    const auto rejection = target.apply(sets);
    if (!rejection) {
      size = std::min(2 * size, kRowsPerPlainPlan);
      changes = changes.subspan(piece.size());
      continue;
    }
    const PendingChange& change = *piece[rejection->set];
    if (!rescue) throw explain(change, *rejection);
    size = std::max<std::size_t>(rejection->set, 1);
    if (rejection->set > 0) continue;
    if (!rescue(change, *rejection)) throw explain(change, *rejection);
    changes = changes.subspan(1);
  }
}

}  // namespace

Rejected explain(const PendingChange& change, const Rejection& rejection) {
  const char* verb = change.operation == Operation::insert ? "insert" : "update";
  if (change.operation == Operation::remove) verb = "delete";
  const std::string_view csn = change.origin->csn;
  const trail::Position& start = change.origin->start;
  const Route& route = change.destination->route;
  std::string from = csn.empty() ? "" : fmt::format(", from the transaction with CSN {}", csn);
  if (!csn.empty() && !route.compares)
    from += fmt::format(" at trail file {} RBA {}", start.location.file, start.location.offset);
  Explanation explanation{
      .failed = fmt::format("cannot {} row ({}) of {}{}", verb, describe_cells(change, route.key),
                            route.target.text(), from),
      .cause = rejection.error};
  if (rejection.error.empty() && change.operation == Operation::insert) {
    explanation.cause = "a trigger or rule on the target dropped it";
  } else if (rejection.error.empty() && rejection.matched == 0 && route.compares) {
    const std::string values = describe_cells(change, compared_columns(route, change.row));
    explanation.cause = "later work has changed or deleted it";
    if (!values.empty()) explanation.cause += fmt::format(", so it no longer has {}", values);
  } else if (rejection.error.empty()) {
    explanation.cause = rejection.matched == 0
                            ? "the target has no such row"
                            : fmt::format("{} rows of the target have that key", rejection.matched);
  }
  return {std::move(explanation), *change.origin};
}

void BatchWriter::apply(Batch& batch) {
  if (batch.changes().empty()) return;
  const auto reacts = [](const PendingChange& change) { return change.destination->reacts; };
  if (Publisher* const publisher = target_.publisher()) {
    for (const PendingChange& change : batch.changes()) publish(change, *publisher);
  } else if (method_ == Method::net_change && std::ranges::none_of(batch.changes(), reacts)) {
    apply_net_change(batch);
  } else {
    apply_row_by_row(pointers_to(batch.changes()), target_, rescue_);
  }
  batch.clear();
}

void BatchWriter::publish(const PendingChange& change, Publisher& publisher) {
  const Origin& origin = *change.origin;
  const auto rejection =
      publisher.publish(change.destination->route, change.row,
                        {snapshot_csn_ ? *snapshot_csn_ : origin.csn, origin.transaction_id,
                         origin.time, change.ordinal, snapshot_csn_.has_value()});
  if (rejection && !(rescue_ && rescue_(change, *rejection))) throw explain(change, *rejection);
}

// A rejection wastes all that was sent with it, so a table that has had one goes in pieces for a
// while.
void BatchWriter::apply_net_change(Batch& batch) {
  const auto lanes = by_lane(batch.changes());
  std::vector<RowSet> sets;
  for (const auto& [lane, changes] : lanes) {
    if (!troubled_.contains(lane)) plan_net_change(changes, batch, sets);
  }
  const bool are_applied = sets.empty() || !target_.apply(sets);
  for (const auto& [lane, changes] : lanes) {
    const auto troubled = troubled_.find(lane);
    if (are_applied && troubled == troubled_.end()) continue;
    if (!apply_in_pieces(changes, kRowsPerPiece, batch)) {
      troubled_[lane] = kCalmBatches;
    } else if (troubled != troubled_.end() && --troubled->second == 0) {
      troubled_.erase(troubled);
    }
  }
}

// NOLINTNEXTLINE(misc-no-recursion): the pieces get smaller.
bool BatchWriter::apply_in_pieces(Changes changes, std::size_t size, Batch& memory) {
  bool is_calm = true;
  for (std::vector<RowSet> sets; !changes.empty(); sets.clear()) {
    const Changes piece = changes.first(std::min(changes.size(), size));
    changes = changes.subspan(piece.size());
    plan_net_change(piece, memory, sets);
    if (sets.empty() || !target_.apply(sets)) continue;
    is_calm = false;
    if (piece.size() > kPiecesPerPiece) {
      apply_in_pieces(piece, std::max(piece.size() / kPiecesPerPiece, kPiecesPerPiece), memory);
    } else {
      apply_row_by_row(piece, target_, rescue_);
    }
  }
  return is_calm;
}

}  // namespace trailspan::replicat
