// Turns committed transactions into records, an event at a time.
#pragma once

#include <optional>
#include <string>

#include "engines/api/version_pairer.h"
#include "engines/mysql/assembler.h"
#include "engines/mysql/row_decoder.h"

namespace trailspan::mysql {

class Decoder final : private RecordSink {
 public:
  Decoder(const SourceOptions& options, Position start, std::string site);

  // For each transaction that ends. False if another server has given it to us already.
  bool count(const Transaction& transaction, const Place& end);
  // `transaction` must last until step() has returned false.
  void begin(Transaction& transaction, const std::string& file);
  // False once it has passed on all but the commit.
  bool step(RecordSink& sink);
  // Moves our position to the binlog's. Says so if a transaction has been begun in the sink.
  void reach(const Binlog& binlog, RecordSink& sink);
  // Says where we are, unless that has been said.
  void report_position(RecordSink& sink);

  [[nodiscard]] const Position& position() const { return position_; }
  // Numbers of sessions mean nothing across a restart of the server.
  void forget_sessions() { position_.announced.clear(); }

 private:
  void write(const Record& record) override;
  void pair(const Change& change);
  void pass_on(const Record& record);
  void take(const Note& note);
  void take(const Query& query);

  const mapping::Rules& rules_;
  Position position_;
  bool is_reported_ = true;
  std::string site_;
  Charsets charsets_;
  History history_;
  RowDecoder rows_{history_, charsets_, [this](const Note& note) { take(note); }};
  std::optional<VersionPairer> versions_;  // at a two-way site
  const VersionPairer::Emit emit_ = [this](const Change& change) { pass_on(change); };

  RecordSink* sink_ = nullptr;
  Transaction* open_ = nullptr;
  Place start_;
  std::string tag_;
  bool has_begun_ = false;
};

}  // namespace trailspan::mysql
