// Tells of the rows of a batch that have come without their parent, as happens when one site
// deletes a row while the other gives it a child. No foreign key is checked for our writes.
#pragma once

#include <map>

#include "replicat/batch.h"
#include "replicat/discards.h"

namespace trailspan::replicat {

class OrphanCheck {
 public:
  // Before the changes are written. Only tables with conflict rules are looked at.
  explicit OrphanCheck(std::span<const PendingChange> changes);
  // After.
  void run(Target& target, Discards& discards) const;

 private:
  struct Child {
    std::string row;
    std::string csn;
  };

  std::map<const ConflictPlan::Parent*, std::vector<Child>> children_;
};

}  // namespace trailspan::replicat
