// A replicat's row in _trailspan_checkpoints, which is the authority on what has been applied.
// Each call that writes runs inside the caller's write transaction.
#pragma once

#include <optional>

#include "common/sqlite/sqlite.h"
#include "engines/api/target.h"

namespace trailspan::sqlite {

class CheckpointRow {
 public:
  explicit CheckpointRow(SqliteFile& database) : database_{database} {}

  std::optional<Claim> claim(const ClaimRequest& request);
  void forget(const std::string& group, trail::TrailId trail);
  std::vector<StoredCheckpoint> list();
  // Throws if the row is no longer as this process left it.
  void move(const trail::Position& position, std::string_view csn);

 private:
  SqliteFile& database_;
  std::string group_;
  Claim held_;
  std::optional<SqliteStatement> move_;
};

}  // namespace trailspan::sqlite
