// The transaction of a target's session, which begins with its first write.
//
// Statements are queued, and share a round trip until a result is needed.
#pragma once

#include "engines/postgres/checkpoint.h"
#include "engines/postgres/sequences.h"
#include "engines/postgres/statement_cache.h"

namespace trailspan::postgres {

class Transaction {
 public:
  Transaction(Connection& connection, StatementCache& statements, CheckpointRow& checkpoint,
              std::optional<Sequences>& sequences);

  [[nodiscard]] bool is_open() const { return is_open_; }
  // For statements that are run at once.
  Connection& connection();
  // For those among them that read whole tables.
  void with_scans(const std::function<void()>& work);

  // See Target.
  std::optional<Rejection> apply(std::span<const RowSet> sets);
  LockedRows lock(const Route& route, std::vector<RowChange> keys);
  void commit(const trail::Position& position, std::string_view csn, Durability durability);
  void commit_set_up();
  void roll_back();

 private:
  using Prepared = StatementCache::Prepared;

  // What the result of a queued statement is checked for.
  struct Awaited {
    enum class Kind : std::uint8_t { success, checkpoint, guard, rows };
    Kind kind = Kind::success;
    const RowSet* set = nullptr;
    std::size_t index = 0;
    bool counts_itself = false;
  };

  std::optional<Rejection> send(const Prepared& prepared, const RowSet& set, std::size_t index);
  void name_column(Rejection& rejection, const Statement& statement, const RowSet& set);
  void plan_for(KeyKind kind);
  void begin();
  [[noreturn]] void fail(DatabaseError error) const;
  void queue_commit();
  void end();
  void queue(const std::string& sql);
  std::optional<Rejection> collect();
  std::optional<Rejection> check(const Awaited& awaited, const Result& result);

  Connection& connection_;
  StatementCache& statements_;
  CheckpointRow& checkpoint_;
  std::optional<Sequences>& sequences_;
  std::vector<Awaited> awaited_;

  bool is_open_ = false;
  bool has_stand_in_ = false;
  bool has_savepoint_ = false;
  bool yields_ = false;
  bool rejected_a_value_ = false;
  std::uint64_t stage_ = 1;                // grows whenever locks are given up
  KeyKind planned_for_ = KeyKind::unique;  // and so again whenever apply() returns
};

}  // namespace trailspan::postgres
