#include "engines/registry.h"

#include <fmt/core.h>

#include "common/base/error.h"
#include "engines/kafka/engine.h"
#include "engines/mysql/engine.h"
#include "engines/postgres/engine.h"
#include "engines/sqlite/engine.h"

namespace trailspan {

const Engine& engine_for(const DatabaseAddress& address) {
  static const std::vector<const Engine*> kEngines{
      &postgres::engine(),
      &mysql::engine(),
      &sqlite::engine(),
      &kafka::engine(sqlite::engine()),
  };
  const std::string scheme = address.scheme();
  std::vector<std::string> known;
  for (const Engine* engine : kEngines) {
    for (const std::string_view each : engine->schemes) {
      if (each == scheme) return *engine;
      known.push_back(fmt::format("{}:", each));
    }
  }
  throw Error{
      {.failed = fmt::format("'{}:' is not a kind of database that Trailspan knows", scheme),
       .remedy = fmt::format("Begin the URL with {}", join(known, " or "))}};
}

}  // namespace trailspan
