// A replicat's row in trailspan.checkpoints, which is the authority on what has been applied.
//
// Every transaction updates the row first, by compare-and-set on its epoch and position. That shuts
// out a process that has been replaced, and shows its tag to anyone who captures from the target.
// Two sessions that overlap cannot both hold it, so each shows the tag by a stand-in.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/mapping/replicated.h"
#include "engines/api/target.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

class CheckpointRow {
 public:
  explicit CheckpointRow(Connection& connection) : connection_{connection} {}

  void set_tag(const std::string& tag) { tag_ = tag; }
  [[nodiscard]] const std::string& tag() const { return tag_; }
  std::optional<Claim> claim(const ClaimRequest& request);
  // For a twin.
  void share(const CheckpointRow& other);
  [[nodiscard]] bool is_shared() const { return held_.use_count() > 1; }
  void forget(const std::string& group, trail::TrailId trail);
  std::vector<StoredCheckpoint> list();

  [[nodiscard]] bool is_claimed() const { return !group_.empty(); }
  // Of the schema trailspan. Nothing is created inside another transaction.
  bool tables_exist();
  void create_missing_tables();
  // What shows the tag in a transaction that has no checkpoint to hold. Empty if nobody looks.
  std::string stand_in();
  // The same, whether or not anybody does. Returns how many statements it has queued.
  std::size_t queue_stand_in();

  // Each queues one statement, whose result goes to verify().
  void queue_hold() { queue_move(held_->position, {}); }
  void queue_move(const trail::Position& position, std::string_view csn);
  void verify(const Result& result) const;
  // After the commit.
  void moved(const trail::Position& position) { held_->position = position; }

 private:
  [[nodiscard]] std::string session_name(trail::TrailId trail) const;
  void end_other_sessions(trail::TrailId trail);
  std::optional<Claim> select(trail::TrailId trail, std::string_view lock);

  Connection& connection_;
  std::string group_;
  std::string tag_{mapping::kUsualTag};
  std::shared_ptr<Claim> held_ = std::make_shared<Claim>();
};

}  // namespace trailspan::postgres
