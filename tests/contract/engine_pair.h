// The starting point of the contract suite: an empty database of each engine on each side.
#pragma once

#include <fmt/core.h>

#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"

namespace trailspan::test {

struct EnginePair {
  explicit EnginePair(PipelineOptions options = {})
      : pipeline{*source, *target, std::move(options)} {}

  [[nodiscard]] std::string map(const std::string& from, const std::string& to,
                                const std::string& options = "") const {
    return fmt::format("MAP {}.{}, TARGET {}.{}{};\n", source->schema(), from, target->schema(), to,
                       options);
  }

  std::pair<std::string, std::string> engines = GENERATE(from_range(engine_pairs()));
  std::string source_engine = engines.first;
  std::string target_engine = engines.second;
  Catch::ScopedMessage title{
      Catch::MessageBuilder{"", CATCH_INTERNAL_LINEINFO, Catch::ResultWas::Info}
      << source_engine << " to " << target_engine};
  std::shared_ptr<Database> source = create_database(source_engine, Side::source);
  std::shared_ptr<Database> target = create_database(target_engine, Side::target);
  Pipeline pipeline;
  Home& home = pipeline.target_home();
};

struct EnginePairInTwoHomes : EnginePair {
  EnginePairInTwoHomes()
      : EnginePair{{.two_homes = true, .manager = "AUTORESTART ER *, RETRIES 9, WAITSECONDS 0"}} {}
};

}  // namespace trailspan::test
