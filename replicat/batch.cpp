#include "replicat/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "common/base/error.h"

namespace trailspan::replicat {

void Batch::begin(const Begin& begin, const trail::Position& start) {
  transaction_.note(begin);
  ordinal_ = 0;
  start_ = start;
  origin_ = nullptr;
}

void Batch::add(const Destination& destination, const Change& change, std::size_t attempt) {
  if (origin_ == nullptr) {
    origin_ = std::pmr::polymorphic_allocator<>{&memory_}.new_object<Origin>(
        keep(transaction_.csn), start_, keep(transaction_.transaction_id),
        transaction_.commit_time);
  }
  const std::size_t columns = change.table->columns.size();
  const bool has_both = change.operation == Operation::update && !change.before.bytes.empty();
  const std::span<Cell> first =
      keep(change.operation == Operation::remove ? change.before : change.after, columns);
  // An update that left its key alone may come without an old image, and the new one serves.
  const std::span<Cell> before = has_both ? keep(change.before, columns) : first;
  changes_.push_back({.destination = &destination,
                      .operation = change.operation,
                      .row = {change.operation == Operation::insert ? nullptr : before.data(),
                              change.operation == Operation::remove ? nullptr : first.data()},
                      .origin = origin_,
                      .attempt = attempt,
                      .version = change.version,
                      .ordinal = ordinal_});
  bytes_ += sizeof(PendingChange);
  if (change.operation == Operation::insert) return;

  for (const std::size_t column : destination.route.key) {
    const Column& definition = change.table->columns[column];
    if (!before[column].sent()) before[column] = first[column];
    if (!first[column].sent()) first[column] = before[column];
    if (before[column].sent() && definition.old_value_logged) continue;
    throw Error{
        {.failed = fmt::format("cannot find a row of {} from transaction {}",
                               destination.route.target.text(), transaction_.csn),
         .cause = fmt::format("the source did not log the old value of {}", definition.name),
         .remedy = "Give the target the source's key, or name it with KEYCOLS."}};
  }
}

void Batch::clear() {
  changes_ = std::vector<PendingChange>{};  // gives the memory back, unlike clear()
  memory_.release();
  bytes_ = 0;
  origin_ = nullptr;
}

std::span<Cell> Batch::allocate_row(std::size_t columns) {
  Cell* const cells = std::pmr::polymorphic_allocator<Cell>{&memory_}.allocate(columns);
  std::uninitialized_default_construct_n(cells, columns);
  bytes_ += columns * sizeof(Cell);
  return {cells, columns};
}

std::string_view Batch::keep(std::string_view bytes) {
  char* const copy = static_cast<char*>(memory_.allocate(bytes.size(), 1));
  bytes.copy(copy, bytes.size());
  bytes_ += bytes.size();
  return {copy, bytes.size()};
}

std::span<Cell> Batch::keep(Row row, std::size_t columns) {
  const std::span<Cell> cells = allocate_row(columns);
  decode_row({keep(row.bytes)}, cells);
  return cells;
}

}  // namespace trailspan::replicat
