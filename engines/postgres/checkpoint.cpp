#include "engines/postgres/checkpoint.h"

#include <fmt/core.h>

#include <array>

#include "common/base/text.h"

namespace trailspan::postgres {
namespace {

constexpr std::int64_t kFormat = 1;

constexpr const char* kCreate = R"(
  CREATE TABLE trailspan.checkpoints (
    group_name text,
    trail text,
    format smallint NOT NULL,
    epoch bigint NOT NULL,
    seqno bigint NOT NULL,
    rba bigint NOT NULL,
    checksum text NOT NULL,
    csn text,
    updated timestamptz NOT NULL DEFAULT now(),
    tag text NOT NULL,
    PRIMARY KEY (group_name, trail)) WITH (fillfactor = 10);
  CREATE TABLE trailspan.instantiations (
    owner text, source_schema text, source_table text, csn text NOT NULL, state bytea NOT NULL,
    rebuild bytea NOT NULL,
    PRIMARY KEY (owner, source_schema, source_table));
  CREATE TABLE trailspan.discards (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, owner text NOT NULL,
    source_table text NOT NULL, target_table text NOT NULL, row_key bigint NOT NULL,
    csn text NOT NULL, error text NOT NULL, change bytea NOT NULL);
  CREATE INDEX ON trailspan.discards (row_key);
  CREATE OR REPLACE FUNCTION trailspan.reject(name text, value text) RETURNS boolean
  LANGUAGE plpgsql AS $$ BEGIN
    RAISE data_exception USING MESSAGE = format('column %s cannot hold %s exactly', name, value);
  END $$)";

constexpr const char* kMove = R"(
  UPDATE trailspan.checkpoints
  SET (seqno, rba, checksum, csn, updated, tag) = ($6, $7, $8, coalesce(nullif($9, ''), csn), now(), $10)
  WHERE (group_name, trail, epoch, seqno, rba) = ($1, $2, $3, $4, $5))";

constexpr const char* kStandIn = R"(
  INSERT INTO trailspan.checkpoints VALUES ('', pg_backend_pid(), 0, 0, 0, 0, '', NULL, now(), {}))";
constexpr const char* kRemoveStandIn = R"(
  DELETE FROM trailspan.checkpoints WHERE (group_name, trail) = ('', pg_backend_pid()::text))";

// No row if the database is no source, or if its event trigger has published the table.
constexpr const char* kMayPublish = R"(
  SELECT pg_has_role(pubowner, 'USAGE') FROM pg_publication p
  WHERE pubname = 'trailspan_tables' AND NOT EXISTS (
    SELECT FROM pg_publication_rel WHERE (prpubid, prrelid) = (p.oid, 'trailspan.checkpoints'::regclass)))";

std::string hex(std::uint64_t number) { return fmt::format("{:016x}", number); }
std::string hex(trail::TrailId trail) { return hex(static_cast<std::uint64_t>(trail)); }
std::string text(Epoch epoch) { return std::to_string(static_cast<std::int64_t>(epoch)); }

}  // namespace

std::optional<Claim> CheckpointRow::claim(const ClaimRequest& request) {
  create_missing_tables();
  group_ = request.group;
  const std::string trail = hex(request.copy.trail);
  // A process that has been replaced must not end its successor's session.
  std::ignore = request.decide(select(request.copy.trail, ""), connection_.name());
  end_other_sessions(request.copy.trail);

  // The lock waits out a commit whose outcome the last session never heard.
  connection_.execute("BEGIN; SET LOCAL synchronous_commit = on");
  const auto claim = request.decide(select(request.copy.trail, "FOR UPDATE"), connection_.name());
  if (!claim) return std::nullopt;
  *held_ = *claim;
  const auto& [file, offset] = held_->position.location;
  connection_.execute(
      "INSERT INTO trailspan.checkpoints VALUES ($1, $2, $3, $4, $5, $6, $7, NULL, now(), $8) "
      "ON CONFLICT (group_name, trail) DO UPDATE SET epoch = excluded.epoch, tag = excluded.tag",
      {group_, trail, std::to_string(kFormat), text(held_->epoch), std::to_string(file),
       std::to_string(offset), hex(held_->position.checksum), tag_});
  connection_.execute("COMMIT");
  connection_.prepare("move_checkpoint", kMove);
  return *held_;
}

void CheckpointRow::share(const CheckpointRow& other) {
  group_ = other.group_;
  held_ = other.held_;
  connection_.execute("SELECT set_config('application_name', $1, false)",
                      {session_name(held_->position.trail)});
  connection_.prepare("move_checkpoint", kMove);
}

void CheckpointRow::forget(const std::string& group, trail::TrailId trail) {
  if (!tables_exist()) return;

  connection_.execute("DELETE FROM trailspan.checkpoints WHERE (group_name, trail) = ($1, $2)",
                      {group, hex(trail)});
}

std::vector<StoredCheckpoint> CheckpointRow::list() {
  std::vector<StoredCheckpoint> found;
  if (!tables_exist()) return found;
  const Result rows = connection_.execute(
      "SELECT group_name, trail, seqno, rba, csn FROM trailspan.checkpoints ORDER BY 1");
  for (int row = 0; row < rows.rows(); ++row) {
    found.push_back({rows.text(row, 0),
                     trail::TrailId{parse_number(rows.text(row, 1), 16).value_or(0)},
                     {static_cast<trail::FileNumber>(rows.integer(row, 2)),
                      static_cast<std::uint64_t>(rows.integer(row, 3))},
                     rows.text(row, 4)});
  }
  return found;
}

void CheckpointRow::queue_move(const trail::Position& position, std::string_view csn) {
  const trail::Location& from = held_->position.location;
  const std::array parameters{group_,
                              hex(position.trail),
                              text(held_->epoch),
                              std::to_string(from.file),
                              std::to_string(from.offset),
                              std::to_string(position.location.file),
                              std::to_string(position.location.offset),
                              hex(position.checksum),
                              std::string{csn},
                              tag_};
  connection_.queue_prepared("move_checkpoint", parameters, Format::text);
}

void CheckpointRow::verify(const Result& result) const {
  if (result.failed()) throw result.error("cannot write the checkpoint");
  if (result.affected() != 1) throw checkpoint_taken_over(connection_.name(), group_);
}

std::optional<Claim> CheckpointRow::select(trail::TrailId trail, std::string_view lock) {
  const Result row = connection_.execute(
      fmt::format("SELECT format, seqno, rba, checksum, epoch FROM trailspan.checkpoints "
                  "WHERE (group_name, trail) = ($1, $2) {}",
                  lock),
      {group_, hex(trail)});
  if (row.rows() == 0) return std::nullopt;
  require_format(row.integer(), kFormat, "the checkpoint in trailspan.checkpoints");
  return Claim{{trail,
                {static_cast<trail::FileNumber>(row.integer(0, 1)),
                 static_cast<std::uint64_t>(row.integer(0, 2))},
                parse_number(row.text(0, 3), 16).value_or(0)},
               Epoch{row.integer(0, 4)}};
}

bool CheckpointRow::tables_exist() {
  return connection_.execute("SELECT to_regclass('trailspan.checkpoints') IS NOT NULL").flag();
}

void CheckpointRow::create_missing_tables() {
  if (tables_exist()) return;
  connection_.execute("BEGIN; SELECT pg_advisory_xact_lock(hashtext('trailspan'))");
  // IF NOT EXISTS would still ask for the right to create a schema.
  if (connection_.execute("SELECT to_regnamespace('trailspan') IS NULL").flag()) {
    connection_.execute("CREATE SCHEMA trailspan");
  }
  if (!tables_exist()) connection_.execute(kCreate);
  const Result unpublished = connection_.execute(kMayPublish);
  const bool is_hidden = unpublished.rows() > 0 && !unpublished.flag();
  if (unpublished.rows() > 0 && !is_hidden)
    connection_.execute("ALTER PUBLICATION trailspan_tables ADD TABLE trailspan.checkpoints");
  connection_.execute("COMMIT");
  if (!is_hidden) return;
  throw Error{{.failed = fmt::format("an extract of {} would take our writes for its application's",
                                     connection_.name()),
               .cause = "the new table trailspan.checkpoints is not being logged",
               .remedy = "Run REGISTER EXTRACT as a member of both users, then start again."}};
}

std::string CheckpointRow::stand_in() {
  const auto is_source = [&] {
    return connection_.execute("SELECT FROM pg_publication WHERE pubname = 'trailspan_tables'")
               .rows() > 0;
  };
  if (tag_.empty() || !is_source()) return {};
  create_missing_tables();
  return fmt::format(kStandIn, quote_text(tag_)) + ";" + kRemoveStandIn;
}

std::size_t CheckpointRow::queue_stand_in() {
  connection_.queue(fmt::format(kStandIn, quote_text(tag_)));
  connection_.queue(kRemoveStandIn);
  return 2;
}

std::string CheckpointRow::session_name(trail::TrailId trail) const {
  return fmt::format("trailspan {} {}", group_, hex(trail));
}

// A frozen process, or the session of one that lost its link, may hold the row for good.
void CheckpointRow::end_other_sessions(trail::TrailId trail) {
  connection_.execute(
      "SELECT count(pg_terminate_backend(pid)), set_config('application_name', $1, false) "
      "FROM pg_stat_activity WHERE application_name = $1 AND datname = current_database() "
      "AND usename = current_user AND pid <> pg_backend_pid()",
      {session_name(trail)});
}

}  // namespace trailspan::postgres
