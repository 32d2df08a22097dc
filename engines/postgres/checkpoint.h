// A replicat's row in trailspan.checkpoints, which is the authority on what has been applied.
//
// Every transaction updates the row first, by compare-and-set on its epoch and position. That shuts
// out a process that has been replaced, and marks the transaction as ours for anyone who captures
// from the target.
#pragma once

#include <optional>
#include <string>

#include "engines/api/target.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

class CheckpointRow {
 public:
  explicit CheckpointRow(Connection& connection) : connection_{connection} {}

  std::optional<Claim> claim(const ClaimRequest& request);
  void forget(const std::string& group, trail::TrailId trail);
  std::vector<StoredCheckpoint> list();

  [[nodiscard]] bool is_claimed() const { return !group_.empty(); }
  // Of the schema trailspan. Nothing is created inside another transaction.
  bool tables_exist();
  void create_missing_tables();

  // Each queues one statement, whose result goes to verify().
  void queue_hold() { queue_move(held_.position, {}); }
  void queue_move(const trail::Position& position, std::string_view csn);
  void verify(const Result& result) const;
  // After the commit.
  void moved(const trail::Position& position) { held_.position = position; }

 private:
  void end_other_sessions(const std::string& trail);
  std::optional<Claim> select(trail::TrailId trail, std::string_view lock);

  Connection& connection_;
  std::string group_;
  Claim held_;
};

}  // namespace trailspan::postgres
