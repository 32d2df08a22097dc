#include "engines/postgres/engine.h"

#include "engines/postgres/setup.h"
#include "engines/postgres/source.h"
#include "engines/postgres/target.h"

namespace trailspan::postgres {

const Engine& engine() {
  static const Engine kEngine{{"postgresql", "postgres"}, make_setup, make_source, make_target};
  return kEngine;
}

}  // namespace trailspan::postgres
