#include "engines/mysql/checkpoint.h"

#include <fmt/format.h>

#include "engines/mysql/bookkeeping.h"
#include "engines/mysql/catalog.h"
#include "engines/mysql/definition.h"
#include "engines/mysql/statement.h"

namespace trailspan::mysql {
namespace {

constexpr std::int64_t kFormat = 1;
constexpr std::string_view kTwin = " twin";

std::uint64_t number(const std::string& text) { return parse_number(text).value_or(0); }
std::uint64_t number(trail::TrailId trail) { return static_cast<std::uint64_t>(trail); }
std::int64_t number(Epoch epoch) { return static_cast<std::int64_t>(epoch); }

trail::Location location(const std::string& file, const std::string& offset) {
  return {static_cast<trail::FileNumber>(number(file)), number(offset)};
}

}  // namespace

std::optional<Claim> CheckpointRow::claim(const ClaimRequest& request) {
  const trail::TrailId trail = request.copy.trail;
  create_missing_tables(connection_);
  group_ = request.group;
  // A process that has been replaced must not end its successor's session.
  std::ignore = request.decide(select(trail), connection_.name());
  take_lock(lock_name(trail, ""));
  take_lock(lock_name(trail, kTwin));
  connection_.execute("DO release_lock(" + lock_name(trail, kTwin) + ")");
  const auto claim = request.decide(select(trail), connection_.name());
  if (!claim) return std::nullopt;
  *held_ = *claim;
  const auto& [file, offset] = held_->position.location;
  connection_.execute(fmt::format(
      "INSERT INTO trailspan.checkpoints VALUES (database(), {0}, {1}, {2}, {3}, {4}, {5}, {6}, "
      "'', now(), '') ON DUPLICATE KEY UPDATE epoch = {3}",
      quote_text(group_), number(trail), kFormat, number(held_->epoch), file, offset,
      held_->position.checksum));
  if (!found_journal_.empty()) read_journal(found_journal_);
  return *held_;
}

// It ends no session, since this process may have been replaced.
void CheckpointRow::share(const CheckpointRow& other) {
  group_ = other.group_;
  held_ = other.held_;
  const std::string lock = lock_name(held_->position.trail, kTwin);
  if (connection_.execute("SELECT get_lock(" + lock + ", 1)").number() == 0)
    throw checkpoint_taken_over(connection_.name(), group_);
}

std::string CheckpointRow::lock_name(trail::TrailId trail, std::string_view suffix) const {
  return fmt::format("'trailspan {:x}{}'", checksum(connection_.database() + row(group_, trail)),
                     suffix);
}

// Ends the session that has it. The lock goes only once that session's last commit or DDL has come
// to an end, one way or the other.
void CheckpointRow::take_lock(const std::string& lock) {
  do {
    try {
      if (const auto holder = connection_.execute("SELECT is_used_lock(" + lock + ")").number())
        connection_.execute(fmt::format("KILL {}", holder));
    } catch (const DatabaseError& error) {
      if (error.number() != code::kNoSuchSession) throw;
    }
  } while (connection_.execute("SELECT get_lock(" + lock + ", 5)").number() == 0);
}

std::string CheckpointRow::row(const std::string& group, trail::TrailId trail) {
  return fmt::format("db = database() AND group_name = {} AND trail = {}", quote_text(group),
                     number(trail));
}

std::optional<Claim> CheckpointRow::select(trail::TrailId trail) {
  const Result found = connection_.execute(
      "SELECT format, seqno, rba, checksum, epoch, ddl FROM trailspan.checkpoints WHERE " +
      row(group_, trail));
  if (found.rows.empty()) return std::nullopt;
  const std::vector<std::string>& stored = found.rows[0];
  require_format(std::stoll(stored[0]), kFormat, "the checkpoint in trailspan.checkpoints");
  found_journal_ = stored[5];
  return Claim{{trail, location(stored[1], stored[2]), number(stored[3])},
               Epoch{std::stoll(stored[4])}};
}

void CheckpointRow::forget(const std::string& group, trail::TrailId trail) {
  if (has_own_tables(connection_))
    connection_.execute("DELETE FROM trailspan.checkpoints WHERE " + row(group, trail));
}

std::vector<StoredCheckpoint> CheckpointRow::list() {
  std::vector<StoredCheckpoint> found;
  if (!has_own_tables(connection_)) return found;
  for (const auto& each : connection_
                              .execute("SELECT group_name, trail, seqno, rba, csn FROM "
                                       "trailspan.checkpoints WHERE db = database() ORDER BY 1")
                              .rows)
    found.push_back(
        {each[0], trail::TrailId{number(each[1])}, location(each[2], each[3]), each[4]});
  return found;
}

void CheckpointRow::move(const trail::Position& position, std::string_view csn) {
  forgets_ = forgets_ || position != held_->position;
  update(fmt::format(
      "seqno = {}, rba = {}, checksum = {}, csn = coalesce(nullif({}, ''), csn), updated = now(){}",
      position.location.file, position.location.offset, position.checksum, quote_text(csn),
      forgets_ ? ", ddl = ''" : ""));
}

void CheckpointRow::moved(const trail::Position& position) {
  held_->position = position;
  if (!std::exchange(forgets_, false)) return;
  done_.clear();
  replayed_.clear();
}

void CheckpointRow::update(const std::string& assignments) {
  const trail::Position& from = held_->position;
  const Result result = connection_.execute(fmt::format(
      "UPDATE trailspan.checkpoints SET {} WHERE {} AND epoch = {} AND seqno = {} AND rba = {}",
      assignments, row(group_, from.trail), number(held_->epoch), from.location.file,
      from.location.offset));
  if (result.matched != 1) throw checkpoint_taken_over(connection_.name(), group_);
}

bool CheckpointRow::take_done(const std::string& sql) { return !replayed_.extract(sql).empty(); }

void CheckpointRow::note_intent(const std::string& sql) { write_journal(sql); }

void CheckpointRow::note_outcome(const std::string& sql, bool has_run) {
  if (has_run) done_.push_back(sql);
  write_journal("");
}

void CheckpointRow::write_journal(const std::string& intent) {
  if (!is_claimed()) return;
  std::string bytes;
  ByteWriter{bytes}.texts(done_).blob(intent).blob(fingerprint(intent));
  update("ddl = " + quote_bytes(bytes));
}

void CheckpointRow::read_journal(std::string_view bytes) {
  ByteReader in{bytes, "the journal in trailspan.checkpoints"};
  done_ = in.texts();
  if (std::string intent = in.text(); fingerprint(intent) != in.text())
    done_.push_back(std::move(intent));
  rewind_journal();
}

std::string CheckpointRow::fingerprint(const std::string& sql) {
  const std::vector<Word> words = split_words(sql);
  std::string definitions;
  for (const TableName& name : Statement::read(words, connection_.database()).names) {
    definitions += name.name.empty() ? read_collation(connection_, name.schema)
                                     : read_table_body(connection_, name).value_or("-");
  }
  return definitions;
}

}  // namespace trailspan::mysql
