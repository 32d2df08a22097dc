// A target that keeps the changes themselves, in order, and no rows. Nothing that it has been given
// can be taken back, so after a crash or a roll-back it gets some of them again.
#pragma once

#include "engines/api/target.h"

namespace trailspan {

// By this, readers tell a change that comes again.
struct Provenance {
  std::string_view csn{};  // of its transaction, or of its load's snapshot
  std::string_view transaction_id{};
  Timestamp time{};
  std::uint64_t ordinal = 0;  // ascends within those; 0 for a change that is out of its turn
  bool is_loaded = false;
};

// Target::commit() returns once all is safely there.
class Publisher {
 public:
  virtual ~Publisher() = default;

  // An update whose two images are one has come without its old values.
  virtual std::optional<Rejection> publish(const Route& route, RowChange row,
                                           const Provenance& provenance) = 0;
  virtual void publish_truncate(const TableName& table, const Provenance& provenance) = 0;
};

}  // namespace trailspan
