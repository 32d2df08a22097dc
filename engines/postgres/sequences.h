// Moves a target's sequences on, so that they give out no number that its rows already have.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engines/api/engine.h"
#include "engines/postgres/connection.h"

namespace trailspan::postgres {

// Follows the rows that one session writes.
class Sequences {
 public:
  explicit Sequences(Connection& connection);

  // Why this user could not move the table's sequences.
  std::optional<Error> find_obstacle(const TableName& table);
  // Reads the catalog anew, and throws what find_obstacle() would give.
  void describe(const TableName& table);
  // Its table has been described, and its rows written.
  void note(const RowSet& set);
  // For the end of a transaction. Returns how many statements it has queued.
  std::size_t queue_advances();
  void forget() { furthest_.clear(); }

 private:
  struct Counter {
    std::string column;
    std::int64_t sequence;  // its OID
    std::int64_t lowest;
    std::int64_t highest;
    bool ascends;
  };

  void note(const Counter& counter, const RowSet& set, std::size_t column);

  Connection& connection_;
  std::map<TableName, std::vector<Counter>> counters_;
  std::map<std::int64_t, std::int64_t> furthest_;  // in this transaction, by sequence
};

// Reads a source's sequences, which its log does not tell of.
class SequenceWatch {
 public:
  SequenceWatch(Connection& connection, const mapping::Rules& rules)
      : connection_{connection}, rules_{rules} {}

  // Those that SEQUENCE names, and that have moved since the last call.
  std::vector<SequenceValue> take_news();

 private:
  Connection& connection_;
  const mapping::Rules& rules_;
  std::map<TableName, std::int64_t> known_;
  std::set<TableName> unreadable_;
};

// In an open transaction. False if there is no such sequence that this user may move so far.
bool advance_sequence(Connection& connection, const TableName& sequence, std::int64_t value);

std::vector<SequenceValue> read_sequences(const DatabaseAddress& address,
                                          const mapping::Rules& rules);

}  // namespace trailspan::postgres
