// A MAP's conflict rules, in terms of one route's columns.
#pragma once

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

  // Throws if a rule does not fit the route, or needs old values that the source does not log.
  ConflictPlan(const mapping::Rule& rule, const Route& route);

  Compared on_update;
  Compared on_delete;
  std::map<mapping::Conflict, std::vector<Group>> resolutions;
  ColumnList counters;  // those of USEDELTA
  // The route's source, but with those as text, so that any sum can be written.
  Table table;
  const Table* received;
};

}  // namespace trailspan::replicat
