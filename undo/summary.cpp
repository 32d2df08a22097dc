#include "undo/summary.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "common/trail/moment.h"

namespace trailspan::undo {

void Summary::count(const Change& inverse) {
  Operations& operations = tables_[inverse.table->name];
  operations.has_key = !inverse.table->key.empty();
  if (inverse.operation == Operation::insert) ++operations.inserts;
  if (inverse.operation == Operation::update) ++operations.updates;
  if (inverse.operation == Operation::remove) ++operations.deletes;
}

void Summary::count(const Stamp& transaction) {
  if (transactions_++ == 0) first_ = transaction;
  last_ = transaction;
}

std::uint64_t Summary::changes() const {
  std::uint64_t count = 0;
  for (const auto& [name, operations] : tables_)
    count += operations.inserts + operations.updates + operations.deletes;
  return count;
}

std::vector<std::string> Summary::lines() const {
  const auto describe = [](std::string_view which, const Stamp& stamp) {
    return fmt::format("Taken back {}: CSN {}, committed {}", which, stamp.csn,
                       trail::format_commit_time(stamp.commit_time));
  };
  std::vector<std::string> lines{describe("first", last_), describe("last", first_)};
  for (const auto& [name, operations] : tables_) {
    lines.push_back(
        fmt::format("{}: {}, {}, {}", name.text(), counted(operations.inserts, "insert"),
                    counted(operations.updates, "update"), counted(operations.deletes, "delete")));
  }
  return lines;
}

}  // namespace trailspan::undo
