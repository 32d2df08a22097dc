// The starting point of most end-to-end tests: two empty PostgreSQL databases and a pipeline that
// has yet to be added.
#pragma once

#include "tests/support/checks.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {

struct Scenario : PostgresPair {
  explicit Scenario(PipelineOptions options = {},
                    PostgresServer& source_on = shared_source_server(),
                    PostgresServer& target_on = shared_target_server())
      : PostgresPair{source_on, target_on}, pipeline{source, target, std::move(options)} {}

  // A column or expression of the extract's row in pg_replication_slots.
  std::string slot(const std::string& expression) {
    return source.value(fmt::format(
        "SELECT {} FROM pg_replication_slots WHERE database = current_database()", expression));
  }

  // Starts groups that are expected to abend sooner or later, and returns what INFO then says.
  std::string start_until_abend(const std::string& group) {
    std::ignore = pipeline.home_of(group).ggsci("START ER *");
    return pipeline.home_of(group).await_abend(group);
  }

  Pipeline pipeline;
  Home& home = pipeline.source_home();
};

// The same, for tests that stop or reconfigure their servers.
struct OwnServers {
  explicit OwnServers(const std::vector<std::string>& source_settings)
      : own_source{source_settings} {}
  PostgresServer own_source;
  PostgresServer own_target;
};

struct ScenarioWithOwnServers : OwnServers, Scenario {
  explicit ScenarioWithOwnServers(const std::vector<std::string>& source_settings = {},
                                  PipelineOptions options = {})
      : OwnServers{source_settings}, Scenario{std::move(options), own_source, own_target} {}
};

}  // namespace trailspan::test
