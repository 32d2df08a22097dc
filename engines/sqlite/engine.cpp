#include "engines/sqlite/engine.h"

#include "engines/sqlite/database_file.h"
#include "engines/sqlite/schema_copy.h"
#include "engines/sqlite/setup.h"
#include "engines/sqlite/snapshot.h"
#include "engines/sqlite/source.h"
#include "engines/sqlite/target.h"

namespace trailspan::sqlite {

const Engine& engine() {
  static const Engine kEngine{
      .schemes = {"sqlite"},
      .default_schema = [](const DatabaseAddress&) { return std::string{kSchema}; },
      .open_setup = make_setup,
      .open_source = [](const SourceOptions& options) { return make_source(options, disk()); },
      .open_target = make_target,
      .open_snapshot = make_snapshot,
      .plan_schema_copy = plan_schema_copy,
      .create_file = create_file,
      .logs_old_values = true};
  return kEngine;
}

}  // namespace trailspan::sqlite
