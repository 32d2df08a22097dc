#include "replicat/applier.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::replicat {
namespace {

constexpr std::size_t kLargestBatch = 16 * kMegabyte;
constexpr std::uint64_t kMostEmptyRows = 10'000'000;

}  // namespace

void Applier::begin(const Begin& begin, const trail::Position& start) {
  batch_.begin(begin.csn, start);
  occasion_.note(begin);
}

void Applier::take(const Change& change) {
  for (const Destination* destination : router_.destinations(*change.table))
    take(*destination, change);
}

void Applier::take(const Destination& destination, const Change& change) {
  for (const Change& mapped : destination.map(change, occasion_)) take_mapped(destination, mapped);
}

void Applier::take_exception(const Destination& failed, const Change& change,
                             expression::LastError error) {
  ENSURE(failed.exception != nullptr);
  expression::Occasion occasion = occasion_;
  occasion.error = std::move(error);
  for (const Change& mapped : failed.exception->map(change, occasion))
    take_mapped(*failed.exception, mapped);
}

void Applier::take_mapped(const Destination& destination, const Change& change) {
  batch_.add(destination, change);
  statistics_.count(destination.line, change.operation);
  ++operations_;
  if (batch_.bytes() >= kLargestBatch) flush();
}

std::optional<Gap> Applier::take(const Truncate& truncate) {
  if (!batch_.changes().empty()) flush();
  std::optional<Gap> gap;
  for (const auto& [rule, table] : router_.targets(truncate.table)) {
    if (!rule->takes_truncates()) continue;
    if (!truncate.partition.empty() && !target_.has_partition(table, truncate.partition)) {
      gap = {truncate.table,
             fmt::format("its partition for {} was truncated, and {} has no such partition",
                         truncate.partition, table.text())};
      continue;
    }
    truncates_.push_back({table, truncate.partition});
    statistics_.count_truncate(router_.line(truncate.table, table));
    ++operations_;
  }
  return gap;
}

void Applier::load(const Table& table, RowRun rows) {
  const std::size_t columns = table.columns.size();
  // Each cell takes a byte or more, and a table may have no column at all.
  if (rows.count > (columns > 0 ? rows.bytes.size() / columns : kMostEmptyRows))
    ByteReader{rows.bytes, "a row"}.malformed("its run ends too early");
  for (const Destination* destination : router_.destinations(table))
    load(*destination, destination->mapper ? destination->mapper->map(rows) : rows);
}

void Applier::load(const Destination& destination, RowRun rows) {
  if (rows.count == 0) return;
  const std::size_t columns = destination.route.source->columns.size();
  ByteReader in{rows.bytes, "a row"};
  cells_.resize(rows.count * columns + 1);
  RowSet set{&destination.route, {.written = destination.route.copied_columns()}};
  set.rows.reserve(rows.count);
  for (std::size_t first = 0; set.rows.size() < rows.count; first += columns) {
    take_row(in, std::span{cells_}.subspan(first, columns));
    set.rows.push_back({.after = &cells_[first]});
  }
  // COLMAP may leave a column to the target's default in some rows only.
  const bool are_alike = std::ranges::all_of(set.rows, [&](const RowChange& row) {
    return std::ranges::all_of(set.shape.written, [&](auto i) { return row.after[i].sent(); });
  });
  if (!are_alike || target_.apply({&set, 1})) insert_row_by_row(destination, set.rows, target_);
  operations_ += rows.count;
}

void Applier::flush() {
  if (!truncates_.empty()) target_.truncate(std::exchange(truncates_, {}));
  apply(batch_, method_, target_, statistics_);
}

void Applier::clear() {
  truncates_.clear();
  batch_.clear();
  operations_ = 0;
}

}  // namespace trailspan::replicat
