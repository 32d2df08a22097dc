#include "engines/kafka/engine.h"

#include <fmt/core.h>

#include "engines/kafka/target.h"

namespace trailspan::kafka {
namespace {

template <typename Result, typename... Others>
Result refuse(const DatabaseAddress& address, Others... /*others*/) {
  throw Error{{.failed = fmt::format("cannot read from {}", address.text()),
               .cause = "Kafka is only ever a replicat's target, and holds no tables",
               .remedy = "Name a database."}};
}

}  // namespace

const Engine& engine(const Engine& ledger) {
  static const Engine& stored = ledger;
  static const Engine kEngine{
      .schemes = {"kafka"},
      .default_schema = [](const DatabaseAddress&) { return std::string{}; },
      .open_setup = refuse,
      .open_source =
          [](const SourceOptions& options) {
            return refuse<std::unique_ptr<Source>>(options.address);
          },
      .open_target = [](const DatabaseAddress& address) { return make_target(address, stored); },
      .open_snapshot = refuse<std::unique_ptr<Snapshot>, const mapping::Rules&, Snapshot::Anchor>,
      .plan_schema_copy =
          [](const SchemaRequest& request) { return refuse<SchemaCopy>(request.source); },
      .only_receives = true};
  return kEngine;
}

}  // namespace trailspan::kafka
