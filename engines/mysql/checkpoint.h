// A replicat's row in trailspan.checkpoints. Every write to it is a compare-and-set.
//
// DDL commits by itself, so the row also holds a journal of the DDL at its position. Before a
// statement runs, its text goes there with the definitions of its tables. If a crash leaves that
// entry behind, the statement has run if, and only if, those have changed.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engines/api/target.h"
#include "engines/mysql/connection.h"

namespace trailspan::mysql {

class CheckpointRow {
 public:
  explicit CheckpointRow(Connection& connection) : connection_{connection} {}

  std::optional<Claim> claim(const ClaimRequest& request);
  // For a twin.
  void share(const CheckpointRow& other);
  [[nodiscard]] bool is_claimed() const { return !group_.empty(); }
  void forget(const std::string& group, trail::TrailId trail);
  std::vector<StoredCheckpoint> list();

  // In the open transaction, and then once that has committed.
  void move(const trail::Position& position, std::string_view csn);
  void moved(const trail::Position& position);

  // True, once, for each statement that had run before this session began or last rolled back.
  bool take_done(const std::string& sql);
  // With the next move. One to another position does so anyway.
  void forget_journal() { forgets_ = true; }
  void rewind_journal() { replayed_ = {done_.begin(), done_.end()}; }
  // Each in a transaction that the caller commits.
  void note_intent(const std::string& sql);
  void note_outcome(const std::string& sql, bool has_run);

 private:
  static std::string row(const std::string& group, trail::TrailId trail);
  std::optional<Claim> select(trail::TrailId trail);
  [[nodiscard]] std::string lock_name(trail::TrailId trail, std::string_view suffix) const;
  void take_lock(const std::string& lock);
  void update(const std::string& assignments);
  void write_journal(const std::string& intent);
  void read_journal(std::string_view bytes);
  std::string fingerprint(const std::string& sql);

  Connection& connection_;
  std::string group_;
  std::shared_ptr<Claim> held_ = std::make_shared<Claim>();
  bool forgets_ = false;
  std::string found_journal_;
  std::vector<std::string> done_;
  std::multiset<std::string> replayed_;
};

}  // namespace trailspan::mysql
