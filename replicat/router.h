// Works out, from the MAP statements and both sides' definitions, where a source table's rows go
// and how a row is found there. Whatever could lose data silently is refused here.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <vector>

#include <boost/unordered/unordered_flat_map.hpp>

#include "common/mapping/mapper.h"
#include "common/process/statistics.h"
#include "engines/api/target.h"
#include "replicat/conflict_plan.h"

namespace trailspan::replicat {

struct Destination {
  Route route{};
  std::size_t lane = 0;  // the same for all routes to one target table
  bool reacts = false;
  bool handles_collisions = false;
  bool writes_every_column = false;  // so a delete and an insert of one key equal an update
  process::Statistics::Line line{};
  bool inserts_missing_updates = false;
  const mapping::Rule* rule = nullptr;
  // Makes the source's changes into those of route.source. Null if they are that already.
  std::shared_ptr<mapping::Mapper> mapper{};
  // Takes the changes that fail here, and no others. Null if the MAP has no such table.
  const Destination* exception = nullptr;
  // If the MAP has conflict rules: where the source's changes go, to be resolved on their way.
  const Destination* resolving = nullptr;
  std::shared_ptr<const ConflictPlan> conflicts{};  // of that one

  // They last until the next call.
  [[nodiscard]] std::span<const Change> map(const Change& change,
                                            const expression::Occasion& occasion) const {
    return mapper ? mapper->map(change, occasion) : std::span{&change, 1};
  }
  // What REPERROR says.
  [[nodiscard]] mapping::Reaction reaction_to(const expression::LastError& error) const {
    return rule->errors.find(error, exception != nullptr);
  }
};

struct MappedTable {
  const mapping::Rule* rule = nullptr;
  TableName target{};
};

class Router {
 public:
  Router(const mapping::Rules& rules, Target& target, process::Statistics& statistics)
      : rules_{rules}, target_{target}, statistics_{statistics} {}

  // Throws if a MAP names a target table or column that is not there. A table that DDL may yet
  // create gets only a warning.
  void check_named_targets(bool awaits_ddl);

  // Empty if no MAP takes the table. They last until clear().
  const std::vector<const Destination*>& destinations(const Table& source);
  // For the target's own rows, as a snapshot of it gives them.
  const Destination& own_destination(const Table& target);
  // For that: only the names of the columns that can be written.
  const Table& own_columns(const TableName& target);
  // Its targets' indexes have changed.
  void forget(const TableName& source);
  // Any table may have changed. Ends the life of every Destination.
  void clear();
  // Grows with each clear().
  [[nodiscard]] std::uint64_t generation() const { return generation_; }

  // Throws if one is missing.
  std::vector<MappedTable> targets(const TableName& source);
  // The names of those that are there, and those that the missing ones would have. A history is in
  // neither list, since a load neither empties nor creates one.
  struct Survey {
    std::vector<TableName> present{};
    std::vector<TableName> missing{};
  };
  Survey survey(const TableName& source);
  process::Statistics::Line line(const TableName& source, const TableName& target);

 private:
  TableName find_target(const mapping::Rule& rule, const TableName& source);
  void check_target(const mapping::Rule& rule);
  void add_resolving(Destination& plain);
  Destination& add(const Table& source, const MappedTable& mapped);

  const mapping::Rules& rules_;
  Target& target_;
  process::Statistics& statistics_;
  std::deque<Destination> all_;
  boost::unordered_flat_map<const Table*, std::vector<const Destination*>> known_;
  std::map<Table, const Destination*> own_tables_;
  std::map<TableName, Table> own_columns_;
  std::set<TableName> keyless_;  // that have been warned of
  std::map<TableName, std::size_t> lanes_;
  std::uint64_t generation_ = 0;
};

// Everything about a destination but its lane, its line of statistics and its exceptions.
Destination plan_destination(const Table& source, const MappedTable& mapped,
                             const TargetTable& target);

}  // namespace trailspan::replicat
