#include "undo/reversal.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/stop.h"

namespace trailspan::undo {
namespace {

Error truncated(const Truncate& truncate) {
  return Error{{.failed = fmt::format("cannot reverse a truncate of {}", truncate.table.text()),
                .cause = "the source does not log the rows that a truncate removes",
                .remedy = "Choose a range or tables without it, and restore that table from a "
                          "backup."}};
}

Error unlogged(const Gap& gap) {
  return Error{{.failed = fmt::format("cannot reverse a gap, where rows of {} changed without "
                                      "being logged",
                                      gap.table.text()),
                .cause = gap.reason,
                .remedy = "Choose a range or tables without it, and restore that table from a "
                          "backup."}};
}

Error dropped(const TableName& table) {
  return Error{{.failed = fmt::format("cannot reverse the drop of {}", table.text()),
                .cause = "the source does not log the rows that go with a table",
                .remedy = "Choose a range or tables without it, and restore that table from a "
                          "backup."}};
}

Error incomplete(std::string cause) {
  return Error{{.failed = "cannot reverse part of a transaction",
                .cause = std::move(cause),
                .remedy = "Add the file that holds the rest, or choose a range without it."}};
}

Error vanished(const Path& file) {
  return Error{{.failed = fmt::format("cannot read trail file {}", file.string()),
                .cause = "it was removed while the range was being reversed",
                .remedy = "Put it back, and keep it from being purged meanwhile."}};
}

// DDL is not logged, so what a column held when it was dropped or converted is known nowhere.
void require_same_columns(const Table& earlier, const Table& later) {
  for (const Column& column : earlier.columns) {
    const auto now = std::ranges::find(later.columns, column.name, &Column::name);
    if (column.withheld || (now != later.columns.end() && now->type == column.type)) continue;
    throw Error{{.failed = fmt::format("cannot reverse across a change of the columns of {}",
                                       later.name.text()),
                 .cause = fmt::format("column {} was dropped, renamed or given another type before "
                                      "this transaction",
                                      column.name),
                 .remedy = "Reverse from this transaction on, restore the column, and then "
                           "reverse the range before it."}};
  }
}

}  // namespace

Reversal::Reversal(trail::FileSet files, Selection selection)
    : browser_{std::move(files)}, selection_{std::move(selection)} {
  const bool is_bounded = selection_.begin || selection_.end;
  const trail::Order order = is_bounded ? order_of(browser_) : trail::Order::oldest_first;
  // From here on, `begin` is the bound that the trail reaches first.
  if (order == trail::Order::newest_first) std::swap(selection_.begin, selection_.end);
  seek_to_range(order);
  check_range(order);
}

void Reversal::seek_to_range(trail::Order order) {
  browser_.seek_to_start();
  if (!selection_.begin) return;
  const trail::FileNumber first_file = browser_.location().file;
  if (const auto* first = first_file > 0 ? trail::first_transaction(browser_) : nullptr;
      first != nullptr && std::is_gt(compare(*first, *selection_.begin, order))) {
    throw Error{{.failed = "cannot reverse the whole range",
                 .cause = fmt::format("it may reach into files before {}, whose first transaction "
                                      "has CSN {} and committed at {}",
                                      browser_.files().path(first_file).string(), first->csn,
                                      trail::format_commit_time(first->commit_time)),
                 .remedy = "Add the earlier files, or let the range stop at that transaction."}};
  }
  seek_to(browser_, *selection_.begin, order);
}

void Reversal::check_range(trail::Order order) {
  // What lies past the head has reached no target, and its writer may yet take it back.
  const std::optional<trail::Location> durable_end =
      selection_.limit ? selection_.limit : browser_.files().durable_end();
  std::optional<Summary::Stamp> open;
  bool has_changes = false;
  while (!durable_end || browser_.location() < *durable_end) {
    throw_if_stop_requested();
    const trail::Entry* const entry = browser_.step();
    if (entry == nullptr) break;
    if (const Begin* begin = source_transaction(*entry)) {
      if (selection_.end && std::is_gt(compare(*begin, *selection_.end, order))) break;
      open = {std::string{begin->csn}, begin->commit_time};
    } else if (const auto* ddl = std::get_if<Ddl>(&entry->record)) {
      check(*ddl);
    } else if (selects(entry->record)) {
      check(*entry, open);
      has_changes = true;
    } else if (std::holds_alternative<Commit>(entry->record)) {
      if (std::exchange(has_changes, false)) summary_.count(open.value());
      open.reset();
    }
  }
  if (has_changes) {
    throw incomplete(fmt::format("the files end inside the one with CSN {}", open.value().csn));
  }
}

void Reversal::check(const trail::Entry& entry, const std::optional<Summary::Stamp>& transaction) {
  try {
    if (!transaction) throw incomplete("it began in an earlier file");
    if (const auto* truncate = std::get_if<Truncate>(&entry.record)) throw truncated(*truncate);
    if (const auto* gap = std::get_if<Gap>(&entry.record)) throw unlogged(*gap);
    check(std::get<Change>(entry.record));
  } catch (Error& error) {
    error.add_context(fmt::format("{} RBA {}{}", browser_.files().path(entry.start.file).string(),
                                  entry.start.offset,
                                  transaction ? ", CSN " + transaction->csn : ""));
    throw;
  }
  if (!start_) start_ = entry.start;
  is_encrypted_ = is_encrypted_ || entry.is_encrypted;
  end_ = entry.end();
}

void Reversal::check(const Ddl& ddl) {
  for (const DdlObject& each : ddl.objects) {
    if (each.type == kTableType && !each.after && selects(Truncate{each.place().name}))
      throw dropped(each.place().name);
  }
}

void Reversal::check(const Change& change) {
  const Table& table = *change.table;
  if (const Table* earlier = std::exchange(definitions_[table.name], &table);
      earlier != nullptr && earlier != &table) {
    require_same_columns(*earlier, table);
  }
  summary_.count(inverter_.invert(change));
}

bool Reversal::selects(const Record& record) {
  const TableName* const name = table_of(record);
  if (name == nullptr || (selection_.tables.empty() && !selection_.rules)) return name != nullptr;
  const auto [entry, added] = selected_.try_emplace(*name);
  if (added) {
    const auto names_it = [&](const mapping::TablePattern& each) { return each.matches(*name); };
    entry->second =
        (selection_.tables.empty() || std::ranges::any_of(selection_.tables, names_it)) &&
        (!selection_.rules || selection_.rules->selects(*name));
  }
  return entry->second;
}

void Reversal::write_to(RecordSink& sink, std::uint64_t most_changes) {
  if (!start_) return;
  browser_.seek(end_);
  bool is_open = false;
  while (browser_.location() > *start_ && most_changes > 0) {
    throw_if_stop_requested();
    const trail::Entry* const entry = browser_.step(trail::Direction::reverse);
    if (entry == nullptr) throw vanished(browser_.files().path(start_->file));
    if (std::holds_alternative<Begin>(entry->record) && std::exchange(is_open, false))
      sink.write(Commit{});
    if (!selects(entry->record)) continue;
    if (!std::exchange(is_open, true)) {
      const Begin* const begin = browser_.transaction_of(*entry);
      if (begin == nullptr) throw vanished(browser_.files().path(start_->file));
      Begin reversed = *begin;
      reversed.origin = kReversalOrigin;
      sink.write(reversed);
    }
    sink.write(inverter_.invert(std::get<Change>(entry->record)));
    --most_changes;
  }
  sink.write(Commit{});
}

}  // namespace trailspan::undo
