// What a replicat has not applied: told of in the discard file, and kept on the target for REAPPLY.
//
// Invariant: a kept change commits together with the checkpoint that passes it, so a crash neither
// loses nor doubles it. It is given up once later work on its row has been applied, which it would
// otherwise overwrite.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include <set>

#include "common/expression/occasion.h"
#include "engines/api/target.h"
#include "replicat/discard_file.h"

namespace trailspan::replicat {

// A kept change, as it was in the trail.
struct KeptRecord {
  Begin transaction;
  Record record;
};

class Discards {
 public:
  Discards(Target& target, std::string owner, DiscardFile& file);

  // Only tells of it.
  void drop(const Record& record, std::string_view csn, std::string_view why) {
    file_.add(record, csn, why);
  }
  void note_conflict(const Change& change, std::string_view csn, std::string_view outcome) {
    file_.add(change, csn, outcome, "Conflicting");
  }
  // With no target, it is part of a transaction that is discarded whole.
  void keep(const Record& record, const std::optional<TableName>& target,
            const expression::Occasion& occasion, const std::string& why);

  // While true, overtake() must hear of every change that is applied.
  [[nodiscard]] bool are_kept() const { return !rows_.empty(); }
  void overtake(const Change& applied, const TableName& target);
  // The table's rows are being replaced.
  void forget(const TableName& source);

  // The result points into `stored`. Its table lasts as long as this object.
  KeptRecord decode(const StoredDiscard& stored);
  [[nodiscard]] const std::string& owner() const { return owner_; }
  // Before the target's commit, and after it.
  void sync() { file_.sync(); }
  void committed();
  void roll_back();

 private:
  Target& target_;
  std::string owner_;
  DiscardFile& file_;
  std::set<Table> tables_;
  // The hashes of key and target of all kept changes, and perhaps of others.
  boost::unordered_flat_set<std::uint64_t> rows_;
  boost::unordered_flat_set<std::uint64_t> overtaken_;  // since the last commit
};

}  // namespace trailspan::replicat
