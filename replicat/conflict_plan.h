// A MAP's conflict rules, in terms of one route's columns.
#pragma once

#include <deque>

#include "common/mapping/rules.h"
#include "engines/api/target.h"

namespace trailspan::replicat {

struct ConflictPlan {
  struct Group {
    mapping::Resolution resolution = mapping::Resolution::overwrite;
    std::size_t judge = 0;
    ColumnList columns{};
  };
  struct Compared {
    ColumnList always{};
    ColumnList if_modified{};
  };

  // The way to the table that holds the versions of the target's rows.
  struct VersionTable {
    ColumnList key{};  // the route's, in that table's order
    Table table{};
    Route route{};
  };
  // A foreign key: the route finds a row's parent, and `child` the row if it still refers to it.
  struct Parent {
    Route route{};
    Route child{};
  };

  // Throws if a rule does not fit the route, or needs old values that the source does not log.
  ConflictPlan(const mapping::Rule& rule, const Route& route, const TargetTable& target);
  ConflictPlan(const ConflictPlan&) = delete;
  ConflictPlan& operator=(const ConflictPlan&) = delete;

  // `columns` are those of the parent's table on the target.
  void add_parent(const Route& route, const ForeignKey& key, const TableName& parent,
                  const std::vector<TargetColumn>& columns);

  Compared on_update;
  Compared on_delete;
  std::map<mapping::Conflict, std::vector<Group>> resolutions;
  ColumnList counters;  // those of USEDELTA
  // The route's source, but with those as text, so that any sum can be written.
  Table table;
  const Table* received;
  bool goes_by_version;
  std::optional<VersionTable> versions;
  std::deque<Parent> parents;
};

}  // namespace trailspan::replicat
