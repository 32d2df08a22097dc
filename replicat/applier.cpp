#include "replicat/applier.h"

#include <fmt/core.h>

#include <algorithm>

#include "engines/api/publisher.h"
#include "replicat/orphan_check.h"

namespace trailspan::replicat {
namespace {

constexpr std::size_t kLargestBatch = 16 * kMegabyte;
constexpr std::uint64_t kMostEmptyRows = 10'000'000;

}  // namespace

Applier::Applier(Target& target, Router& router, process::Statistics& statistics, Method method,
                 Discards* discards)
    : target_{target},
      router_{router},
      statistics_{statistics},
      discards_{discards},
      writer_{target, method, [this](const PendingChange& change, const Rejection& rejection) {
                conflicts_.check_race(change);
                return attempts_.rescue(change, rejection);
              }} {}

void Applier::begin(const Begin& begin, const trail::Position& start) {
  batch_->begin(begin, start);
  attempts_.begin();
  conflicts_.begin(begin);
  occasion_.note(begin);
  start_ = start;
}

void Applier::take(const Change& change) {
  for (const Destination* plain : router_.destinations(*change.table)) {
    const Destination& destination = plain->resolving != nullptr ? *plain->resolving : *plain;
    take(destination, change, occasion_, attempts_.add(destination, change, occasion_));
  }
  flush_if_full();
}

void Applier::take_strictly(const Destination& destination, const Change& change) {
  take(destination, change, occasion_, kNoAttempt);
  flush_if_full();
}

void Applier::take(const Destination& destination, const Change& change,
                   const expression::Occasion& occasion, std::size_t attempt) {
  try {
    for (Change mapped : destination.map(change, occasion)) {
      mapped.version = change.version;
      add(destination, mapped, attempt);
    }
  } catch (const expression::EvaluationError& error) {
    attempts_.fail(attempt, error, {occasion.csn, start_});
  }
}

void Applier::take_exception(const Destination& failed, const Change& change,
                             expression::Occasion occasion, const expression::LastError& error) {
  occasion.error = error;
  take(*failed.exception, change, occasion, kNoAttempt);
}

void Applier::set_aside(const Record& record, const std::string& why,
                        const std::optional<expression::LastError>& error) {
  const auto* change = std::get_if<Change>(&record);
  if (!error || change == nullptr) {
    statistics_.count_discard(discard_line(*table_of(record)));
    discards_->keep(record, std::nullopt, occasion_, why);
    return;
  }
  for (const Destination* destination : router_.destinations(*change->table)) {
    statistics_.count_discard(destination->line);
    if (destination->exception != nullptr) {
      take_exception(*destination, *change, occasion_, *error);
    } else {
      discards_->keep(record, destination->route.target, occasion_, why);
    }
  }
  flush_if_full();
}

// Its target may well be missing.
process::Statistics::Line Applier::discard_line(const TableName& source) {
  if (const auto known = discard_lines_.find(source); known != discard_lines_.end())
    return known->second;
  const auto [present, missing] = router_.survey(source);
  const std::vector<TableName>& names = present.empty() ? missing : present;
  return discard_lines_[source] = router_.line(source, names.empty() ? source : names.front());
}

void Applier::take_mapped(const Destination& destination, const Change& change) {
  add(destination, change, kNoAttempt);
  flush_if_full();
}

void Applier::add(const Destination& destination, const Change& change, std::size_t attempt) {
  batch_->add(destination, change, attempt);
  if (!is_loading_) statistics_.count(destination.line, change.operation);
  ++operations_;
}

void Applier::flush_if_full() {
  if (batch_->bytes() + attempts_.bytes() >= kLargestBatch) flush();
}

void Applier::forget_discards(const TableName& source) {
  if (discards_ != nullptr) discards_->forget(source);
}

std::optional<Gap> Applier::take(const Truncate& truncate) {
  if (!batch_->changes().empty() || attempts_.bytes() > 0) flush();
  std::optional<Gap> gap;
  for (const auto& [rule, table] : router_.targets(truncate.table)) {
    if (!rule->takes_truncates()) continue;
    if (!truncate.partition.empty() && !target_.has_partition(table, truncate.partition)) {
      gap = {truncate.table,
             fmt::format("its partition for {} was truncated, and {} has no such partition",
                         truncate.partition, table.text())};
      continue;
    }
    if ((truncate.is_split || rule->splits()) && may_share_ranges()) {
      gap = {
          .table = truncate.table,
          .reason = fmt::format("it was truncated, and other replicats may write their ranges to "
                                "{}. Empty that once, when all have stopped here",
                                table.text()),
          .is_split = true};
      continue;
    }
    if (Publisher* const publisher = target_.publisher()) {
      publisher->publish_truncate(table, {occasion_.csn, occasion_.transaction_id,
                                          occasion_.commit_time, batch_->ordinal()});
    } else {
      truncates_.push_back({table, truncate.partition});
    }
    forget_discards(truncate.table);
    statistics_.count_truncate(router_.line(truncate.table, table));
    ++operations_;
  }
  return gap;
}

bool Applier::may_share_ranges() {
  return target_.checkpoints().size() > 1 || target_.publisher() != nullptr;
}

void Applier::empty(std::span<const Truncate> targets, std::string_view csn) {
  if (Publisher* const publisher = target_.publisher()) {
    for (const Truncate& each : targets)
      publisher->publish_truncate(each.table,
                                  {.csn = csn, .time = wall_clock(), .is_loaded = true});
  } else if (!targets.empty()) {
    target_.truncate(targets);
  }
}

void Applier::load(const Table& table, RowRun rows, std::string_view csn, std::uint64_t loaded) {
  const std::size_t columns = table.columns.size();
  // Each cell takes a byte or more, and a table may have no column at all.
  if (rows.count > (columns > 0 ? rows.bytes.size() / columns : kMostEmptyRows))
    ByteReader{rows.bytes, "a row"}.malformed("its run ends too early");
  for (const Destination* destination : router_.destinations(table)) {
    if (target_.publisher() == nullptr && load_as_set(*destination, rows)) continue;
    // As changes, so that the row at fault is named, or goes as REPERROR says. Those that wait here
    // must go on waiting.
    Applier careful{target_, router_, statistics_, Method::net_change, discards_};
    careful.is_loading_ = true;
    careful.writer_.load_from(csn);
    std::vector<Cell> cells(columns);
    ByteReader in{rows.bytes, "a row"};
    for (std::uint64_t count = 1; count <= rows.count; ++count) {
      careful.number(loaded + count);
      const Change row{.table = &table, .after = take_row(in, cells)};
      careful.take(*destination, row, careful.occasion_,
                   careful.attempts_.add(*destination, row, careful.occasion_));
    }
    careful.flush();
    operations_ += rows.count;
  }
}

bool Applier::load_as_set(const Destination& destination, RowRun rows) {
  try {
    if (destination.mapper) rows = destination.mapper->map(rows);
  } catch (const expression::EvaluationError&) {
    return false;
  }
  if (rows.count == 0) return true;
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
  if (!are_alike || target_.apply({&set, 1})) return false;
  operations_ += rows.count;
  return true;
}

bool Applier::is_half_full() const { return batch_->bytes() >= kLargestBatch / 2; }

const Batch* Applier::plain_batch() const {
  return truncates_.empty() && attempts_.bytes() == 0 ? batch_.get() : nullptr;
}

std::unique_ptr<Batch> Applier::give_batch() {
  return std::exchange(batch_, std::make_unique<Batch>());
}

void Applier::flush() {
  if (before_flush_) before_flush_(*batch_);
  if (!truncates_.empty()) target_.truncate(std::exchange(truncates_, {}));
  conflicts_.resolve(*batch_);
  OrphanCheck orphans{batch_->changes()};
  writer_.apply(*batch_);
  if (discards_ != nullptr) orphans.run(target_, *discards_);
  attempts_.settle([&](const Attempts::Attempt& each) {
    take_exception(*each.destination, each.change(), *each.occasion, *each.error);
  });
  writer_.apply(*batch_);
}

void Applier::clear() {
  truncates_.clear();
  batch_->clear();
  attempts_.clear();
  operations_ = 0;
}

}  // namespace trailspan::replicat
