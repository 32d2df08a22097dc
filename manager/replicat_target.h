// A replicat's own target, for commands about what it keeps there.
#pragma once

#include "common/home/home.h"
#include "engines/registry.h"

namespace trailspan::manager {

struct ReplicatTarget {
  explicit ReplicatTarget(const Group& replicat)
      : owner{instantiation_owner(replicat,
                                  replicat.read_position().value_or(trail::Position{}).trail)} {
    const DatabaseAddress database = home::locate_database(
        home::load_parameters(replicat.name.text(), params::Role::replicat).login);
    target = engine_for(database).open_target(database);
  }

  std::string owner;
  std::unique_ptr<Target> target;
};

}  // namespace trailspan::manager
