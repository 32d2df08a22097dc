// Gets a batch into the target's open transaction, by the fastest way that works.
#pragma once

#include <map>

#include "common/base/error.h"
#include "replicat/batch.h"

namespace trailspan::replicat {

// The target will not take a change, even on its own and in source order.
class Rejected : public Error {
 public:
  Rejected(Explanation explanation, const Origin& origin)
      : Error{std::move(explanation)}, transaction{origin.start}, csn{origin.csn} {}

  trail::Position transaction;  // just before the source transaction that holds it
  std::string csn;
  // What REPERROR wants done with that.
  mapping::Reaction reaction{};
  expression::LastError error{};
};

Rejected explain(const PendingChange& change, const Rejection& rejection);

enum class Method : std::uint8_t { net_change, row_by_row };

// Hears of each such change. False if it has not dealt with it, which throws Rejected.
using Rescue = std::function<bool(const PendingChange&, const Rejection&)>;

class BatchWriter {
 public:
  BatchWriter(Target& target, Method method, Rescue rescue = {})
      : target_{target}, method_{method}, rescue_{std::move(rescue)} {}

  // Empties the batch.
  void apply(Batch& batch);
  // Its changes are rows of a snapshot.
  void load_from(std::string_view csn) { snapshot_csn_ = csn; }

 private:
  using Changes = std::span<const PendingChange* const>;

  void publish(const PendingChange& change, Publisher& publisher);
  void apply_net_change(Batch& batch);
  // False if the target has rejected any set.
  bool apply_in_pieces(Changes changes, std::size_t size, Batch& memory);

  Target& target_;
  Method method_;
  Rescue rescue_;
  std::optional<std::string> snapshot_csn_;
  std::map<std::size_t, int> troubled_;  // by lane: for how many more batches it goes in pieces
};

}  // namespace trailspan::replicat
