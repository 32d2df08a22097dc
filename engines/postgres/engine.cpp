#include "engines/postgres/engine.h"

#include "engines/postgres/fence.h"
#include "engines/postgres/schema_copy.h"
#include "engines/postgres/sequences.h"
#include "engines/postgres/setup.h"
#include "engines/postgres/snapshot.h"
#include "engines/postgres/source.h"
#include "engines/postgres/target.h"

namespace trailspan::postgres {

const Engine& engine() {
  static const Engine kEngine{
      .schemes = {"postgresql", "postgres"},
      .default_schema = [](const DatabaseAddress&) { return std::string{"public"}; },
      .open_setup = make_setup,
      .open_source = make_source,
      .open_target = make_target,
      .open_snapshot = make_snapshot,
      .plan_schema_copy = plan_schema_copy,
      .read_sequences = read_sequences,
      .open_fence = make_fence,
      .keeps_versions = true};
  return kEngine;
}

}  // namespace trailspan::postgres
