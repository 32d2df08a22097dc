#include "engines/sqlite/checkpoint.h"

#include <array>
#include <utility>

namespace trailspan::sqlite {
namespace {

constexpr std::int64_t kFormat = 1;

constexpr const char* kCreate = R"(CREATE TABLE IF NOT EXISTS _trailspan_checkpoints (
  group_name TEXT, trail INTEGER, format INTEGER, epoch INTEGER, seqno INTEGER, rba INTEGER,
  checksum INTEGER, csn TEXT, PRIMARY KEY (group_name, trail)) WITHOUT ROWID)";

template <typename Number>
Dynamic stored(Number number) {
  return static_cast<std::int64_t>(number);
}

}  // namespace

std::optional<Claim> CheckpointRow::claim(const ClaimRequest& request) {
  database_.run(kCreate);
  group_ = request.group;
  const trail::TrailId trail = request.copy.trail;
  std::optional<Claim> found;
  database_.run(
      "SELECT format, seqno, rba, checksum, epoch FROM _trailspan_checkpoints "
      "WHERE (group_name, trail) = (?, ?)",
      {group_, stored(trail)}, [&](SqliteRow row) {
        require_format(row.integer(), kFormat, "the checkpoint in _trailspan_checkpoints");
        found = {{trail,
                  {static_cast<trail::FileNumber>(row.integer()),
                   static_cast<std::uint64_t>(row.integer())},
                  static_cast<std::uint64_t>(row.integer())},
                 Epoch{row.integer()}};
      });
  const std::optional<Claim> claim = request.decide(found, database_.name());
  if (!claim) return std::nullopt;
  held_ = *claim;
  const trail::Position& position = held_.position;
  database_.run(
      "INSERT INTO _trailspan_checkpoints VALUES (?, ?, ?, ?, ?, ?, ?, NULL) "
      "ON CONFLICT DO UPDATE SET epoch = excluded.epoch",
      {group_, stored(trail), kFormat, stored(held_.epoch), stored(position.location.file),
       stored(position.location.offset), stored(position.checksum)});
  move_ = database_.prepare(
      "UPDATE _trailspan_checkpoints "
      "SET (seqno, rba, checksum, csn) = (?, ?, ?, coalesce(nullif(?, ''), csn)) "
      "WHERE (group_name, trail, epoch, seqno, rba) = (?, ?, ?, ?, ?)");
  return held_;
}

void CheckpointRow::forget(const std::string& group, trail::TrailId trail) {
  database_.run(kCreate);
  database_.run("DELETE FROM _trailspan_checkpoints WHERE (group_name, trail) = (?, ?)",
                {group, stored(trail)});
  if (database_.text("SELECT count(*) FROM _trailspan_checkpoints") == "0") {
    database_.run("DROP TABLE _trailspan_checkpoints");
  }
}

std::vector<StoredCheckpoint> CheckpointRow::list() {
  std::vector<StoredCheckpoint> found;
  if (database_.text("SELECT 1 FROM sqlite_schema WHERE name = '_trailspan_checkpoints'").empty())
    return found;
  database_.run("SELECT group_name, trail, seqno, rba, csn FROM _trailspan_checkpoints", {},
                [&](SqliteRow row) {
                  found.push_back({row.bytes(),
                                   static_cast<trail::TrailId>(row.integer()),
                                   {static_cast<trail::FileNumber>(row.integer()),
                                    static_cast<std::uint64_t>(row.integer())},
                                   row.bytes()});
                });
  return found;
}

void CheckpointRow::move(const trail::Position& position, std::string_view csn) {
  const trail::Location from = std::exchange(held_.position, position).location;
  const std::array<Dynamic, 9> values{stored(position.location.file),
                                      stored(position.location.offset),
                                      stored(position.checksum),
                                      csn,
                                      group_,
                                      stored(position.trail),
                                      stored(held_.epoch),
                                      stored(from.file),
                                      stored(from.offset)};
  if (move_.value().run(values) != 1) throw checkpoint_taken_over(database_.name(), group_);
}

}  // namespace trailspan::sqlite
