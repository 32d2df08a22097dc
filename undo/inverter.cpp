#include "undo/inverter.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "common/mapping/pattern.h"

namespace trailspan::undo {
namespace {

Error not_logged(const Change& change, const Column& column) {
  const TableName& name = change.table->name;
  return Error{
      {.failed = fmt::format(
           "cannot reverse {} {}",
           change.operation == Operation::remove ? "a delete from" : "an update of", name.text()),
       .cause = fmt::format("the source did not log the old value of column {}", column.name),
       .remedy = fmt::format("Choose a range or tables without it. So that later changes can be "
                             "reversed, run ADD TRANDATA {}, ALLCOLS.",
                             mapping::TablePattern::exactly(name).spelling())}};
}

}  // namespace

Change Inverter::invert(const Change& change) {
  const std::vector<Column>& columns = change.table->columns;
  Change inverse{.table = &with_old_values(*change.table)};
  if (change.operation == Operation::insert) {
    inverse.operation = Operation::remove;
    inverse.before = change.after;
    return inverse;
  }
  old_cells_.resize(columns.size());
  decode_row(change.before, old_cells_);
  if (change.operation == Operation::update) {
    invert_update(change, inverse);
    return inverse;
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!old_cells_[i].sent() && !columns[i].withheld) throw not_logged(change, columns[i]);
  }
  inverse.operation = Operation::insert;
  inverse.after = change.before;
  return inverse;
}

void Inverter::invert_update(const Change& change, Change& inverse) {
  const std::vector<Column>& columns = change.table->columns;
  new_cells_.resize(columns.size());
  decode_row(change.after, new_cells_);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    Cell& old_cell = old_cells_[i];
    Cell& new_cell = new_cells_[i];
    // An old value that is logged is left out only if it is the new one too.
    if (!old_cell.sent() && new_cell.sent() && !columns[i].old_value_logged)
      throw not_logged(change, columns[i]);
    if (!new_cell.sent()) new_cell = old_cell;
    if (old_cell == new_cell) old_cell = {};
  }
  inverse.operation = Operation::update;
  inverse.before = encode_row(new_cells_, before_);
  inverse.after = encode_row(old_cells_, after_);
}

// An insert tells the whole row even where the source logs no old values. A replicat must know
// that, or it would not look for the row to delete in a table with no key.
const Table& Inverter::with_old_values(const Table& table) {
  const auto [entry, added] = tables_.try_emplace(&table, table);
  if (added) {
    for (Column& column : entry->second.columns) column.old_value_logged = !column.withheld;
  }
  return entry->second;
}

}  // namespace trailspan::undo
