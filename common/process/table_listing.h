// Gets a pump or replicat the source's table definitions when it starts.
//
// A trail tells a definition only with the table's first change, and a mistake in a statement's
// options should not wait for that. The extract answers as for a snapshot that is lost at once.
#pragma once

#include "common/process/worker.h"

namespace trailspan::process {

inline constexpr Ticket kListingTicket{1};
inline constexpr SnapshotId kListing{1};

class TableListing {
 public:
  // It asks only if a statement has options to check.
  explicit TableListing(const Worker& worker);

  // Call it when the input has run dry.
  void ask();
  // One from the backlog may tell of tables as they no longer are.
  [[nodiscard]] bool is_stale(const Answer& answer) const {
    return answer.snapshot == kListing && !has_caught_up_;
  }
  // Returns the table, if the answer lists one that a statement with options takes.
  const Table* take(const Answer& answer);
  // True once: when the listing has come, or START has waited long enough for it.
  bool lets_start();

 private:
  const Worker& worker_;
  bool is_awaited_;
  bool has_caught_up_ = false;
  std::optional<Instant> start_by_;
  Duration pause_ = 100ms;
  Instant next_request_;
};

}  // namespace trailspan::process
