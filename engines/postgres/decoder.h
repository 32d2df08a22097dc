// Turns pgoutput's messages (protocol 1) into records, passing each on exactly once.
//
// A feed always starts at the slot's confirmed position, which a crash of the server may have put
// back. So whole transactions may come again, and are told by their commit's LSN; a row's own LSN
// says nothing about order. Reading them again also proves that this is the log that we knew.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/api/version_pairer.h"
#include "engines/postgres/captured_tables.h"
#include "engines/postgres/ddl_log.h"

namespace trailspan::postgres {

class Decoder {
 public:
  // `server` is only named in errors.
  Decoder(const Connection& server, CapturedTables& tables, DdlLog& ddl, Position start,
          std::string site)
      : server_{server}, tables_{tables}, ddl_{ddl}, position_{start}, site_{std::move(site)} {}

  // A new feed begins at `confirmed`. If the last one ended inside a transaction, that goes on.
  void restart(Lsn confirmed);
  // False if the feed must be replaced by one in the tables' new encoding.
  [[nodiscard]] bool decode(std::string_view message, RecordSink& sink);
  // The feed has delivered every commit before `lsn`.
  void reach(Lsn lsn, RecordSink& sink);

  // They are passed on with that marker, and so behind the DDL that has made their sequences.
  void hold(std::vector<SequenceValue> values, Marker until) {
    sequences_ = std::move(values);
    sequences_until_ = until;
  }
  [[nodiscard]] bool holds_sequences() const { return !sequences_.empty(); }

  [[nodiscard]] const Position& position() const { return position_; }
  // Whether reach() would tell the sink anything new.
  [[nodiscard]] bool can_reach(Lsn lsn) const { return lsn > position_.lsn || is_position_unsent_; }
  [[nodiscard]] bool has_proved_history() const { return !awaiting_proof_; }
  [[nodiscard]] bool in_transaction() const { return open_.has_value(); }
  // Of the transaction that the last message belonged to.
  [[nodiscard]] Timestamp commit_time() const { return commit_time_; }

 private:
  struct Transaction {
    CommitStamp commit{};
    std::uint32_t id = 0;
    std::string origin{};
    bool is_replicated = false;  // a replicat has written it
    bool is_left_out = false;
    bool begun = false;         // the sink has its Begin
    std::uint64_t handled = 0;  // of its messages, by this feed or an earlier one
    std::uint64_t seen = 0;     // by this feed
  };

  void begin(ByteReader& in);
  void commit(ByteReader& in, RecordSink& sink);
  void change(Operation operation, ByteReader& in, RecordSink& sink);
  void own_change(OwnTable table, Operation operation, ByteReader& in, RecordSink& sink);
  void truncate(ByteReader& in, RecordSink& sink);
  void marker(ByteReader& in, RecordSink& sink);
  Row read_row(ByteReader& in, const Layout& layout, bool key_only, std::string& buffer);

  bool is_new(const ByteReader& in);
  void emit(const Record& record, RecordSink& sink);
  VersionPairer::Emit emitter(RecordSink& sink);
  [[nodiscard]] Error forked() const;

  const Connection& server_;
  CapturedTables& tables_;
  DdlLog& ddl_;
  VersionPairer versions_;
  std::vector<SequenceValue> sequences_;
  Marker sequences_until_{};
  Position position_;
  std::string site_;
  Timestamp commit_time_;
  std::optional<Transaction> open_;
  bool is_position_unsent_ = false;
  bool replaying_ = false;       // inside a transaction that the trail already has
  bool awaiting_proof_ = false;  // position_.last_commit has yet to come again

  std::vector<Cell> cells_;
  std::string before_;
  std::string after_;
};

}  // namespace trailspan::postgres
