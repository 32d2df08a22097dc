// How far a transaction has got on a target whose DDL cannot be rolled back.
//
// Before the steps of a Ddl record run there, all that precedes them is committed, together with
// this. The checkpoint stays in front of the transaction. After a crash its first records are
// passed over, and the steps are taken from here, since they could not be planned again for a
// target that has had some of them. The target itself knows which those are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "engines/api/target.h"

namespace trailspan::replicat {

struct Halfway {
  trail::Position transaction{};  // just before it
  std::uint64_t records = 0;      // between its begin and that Ddl
  std::string steps{};            // only SchemaFollower can interpret them

  // `owner` is that of the replicat's instantiations.
  static std::optional<Halfway> find(Target& target, const std::string& owner,
                                     const trail::Position& checkpoint);
  void save(Target& target, const std::string& owner) const;
  static void remove(Target& target, const std::string& owner);
};

}  // namespace trailspan::replicat
