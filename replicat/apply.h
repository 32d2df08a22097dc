// Gets a batch into the target's open transaction, by the fastest way that works.
#pragma once

#include "common/base/error.h"
#include "replicat/batch.h"

namespace trailspan::replicat {

// The target will not take a change, even on its own and in source order.
class Rejected : public Error {
 public:
  Rejected(Explanation explanation, const trail::Position& transaction)
      : Error{std::move(explanation)}, transaction_{transaction} {}
  // Just before the source transaction that holds it.
  [[nodiscard]] const trail::Position& transaction() const { return transaction_; }

 private:
  trail::Position transaction_;
};

enum class Method : std::uint8_t { net_change, row_by_row };

// Empties the batch.
void apply(Batch& batch, Method method, Target& target, process::Statistics& statistics);

// For loaded rows that the target has rejected as a set: finds the one at fault, and names it.
void insert_row_by_row(const Destination& destination, std::span<const RowChange> rows,
                       Target& target);

}  // namespace trailspan::replicat
