#include "engines/sqlite/engine.h"

#include "engines/sqlite/setup.h"
#include "engines/sqlite/source.h"
#include "engines/sqlite/target.h"

namespace trailspan::sqlite {

const Engine& engine() {
  static const Engine kEngine{
      {"sqlite"},
      make_setup,
      [](const SourceOptions& options) { return make_source(options, disk()); },
      make_target};
  return kEngine;
}

}  // namespace trailspan::sqlite
