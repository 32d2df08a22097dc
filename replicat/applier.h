// Turns records into writes in the target's open transaction.
#pragma once

#include <vector>

#include "common/params/settings.h"
#include "replicat/conflicts.h"

namespace trailspan::replicat {

class Applier {
 public:
  // Without `discards`, every change that fails throws Rejected.
  Applier(Target& target, Router& router, process::Statistics& statistics, Method method,
          Discards* discards = nullptr);
  Applier(const Applier&) = delete;
  Applier& operator=(const Applier&) = delete;

  // Names the transaction that the following records belong to. `start` lies just before it.
  void begin(const Begin& begin, const trail::Position& start);
  // The place of the next record in that transaction.
  void number(std::uint64_t ordinal) { batch_->number(ordinal); }
  // A change of the source's. One that fails, now or when it is sent, goes as REPERROR says.
  void take(const Change& change);
  // One that throws Rejected if it fails, whatever REPERROR says.
  void take_strictly(const Destination& destination, const Change& change);
  // For each record of a transaction that is not applied. With an error, changes go to the tables
  // for exceptions, where there are any.
  void set_aside(const Record& record, const std::string& why,
                 const std::optional<expression::LastError>& error);
  // For a change that is in the terms of the destination's route already.
  void take_mapped(const Destination& destination, const Change& change);
  // Returns a gap if a target cannot tell the rows that are meant from others.
  std::optional<Gap> take(const Truncate& truncate);
  // Each does so at once, and ahead of whatever is waiting. `csn` is the snapshot's, and `loaded`
  // how many of the table's rows it has given before.
  void empty(std::span<const Truncate> targets, std::string_view csn);
  void load(const Table& table, RowRun rows, std::string_view csn, std::uint64_t loaded);
  // Whether the other ranges of a table that @RANGE has split may be on this target too.
  bool may_share_ranges();

  // Its rows are being replaced, so its discarded changes are out of date.
  void forget_discards(const TableName& source);

  // Sends all that is waiting.
  void flush();
  void before_each_flush(std::function<void(Batch&)> call) { before_flush_ = std::move(call); }
  // It flushes by itself when it is full.
  [[nodiscard]] bool is_half_full() const;
  // What is waiting, if that is only changes which REPERROR and discards need not hear of.
  [[nodiscard]] const Batch* plain_batch() const;
  // In place of flush().
  std::unique_ptr<Batch> give_batch();
  // Forgets it.
  void clear();
  // Since the last clear().
  [[nodiscard]] std::uint64_t operations() const { return operations_; }

 private:
  // False if it has inserted none.
  bool load_as_set(const Destination& destination, RowRun rows);
  void take(const Destination& destination, const Change& change,
            const expression::Occasion& occasion, std::size_t attempt);
  void take_exception(const Destination& failed, const Change& change,
                      expression::Occasion occasion, const expression::LastError& error);
  void add(const Destination& destination, const Change& change, std::size_t attempt);
  void flush_if_full();
  process::Statistics::Line discard_line(const TableName& source);

  Target& target_;
  Router& router_;
  process::Statistics& statistics_;
  Discards* discards_;
  Attempts attempts_{target_, statistics_, discards_};
  ConflictResolver conflicts_{target_, attempts_, statistics_, discards_};
  BatchWriter writer_;
  std::map<TableName, process::Statistics::Line> discard_lines_;

  std::vector<Truncate> truncates_;  // come after all that was flushed, and before the batch
  std::unique_ptr<Batch> batch_ = std::make_unique<Batch>();
  std::function<void(Batch&)> before_flush_;
  expression::Occasion occasion_;
  trail::Position start_;  // of the transaction
  std::uint64_t operations_ = 0;
  bool is_loading_ = false;  // a load's rows are not counted
  std::vector<Cell> cells_;
};

}  // namespace trailspan::replicat
