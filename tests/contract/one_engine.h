// A pipeline between two databases of one engine, for each engine in turn.
#pragma once

#include <fmt/core.h>

#include "common/trail/moment.h"
#include "tests/contract/engines.h"
#include "tests/support/checks.h"
#include "tests/support/pipeline.h"
#include "tests/support/sample_trail.h"

namespace trailspan::test {

struct OneEngine {
  explicit OneEngine(PipelineOptions options = {})
      : pipeline{*source, *target, std::move(options)} {}

  // A time between all that has been captured and all that will be committed.
  std::string mark() {
    wait_until("the extract has caught up",
               [&] { return home.command("SEND ext, LOGEND").ends_with("YES\n"); });
    return time_between_commits(engine);
  }

  // These fields of each change in a trail, as logdump gives them.
  [[nodiscard]] std::vector<std::string> dump(const std::string& trail,
                                              const std::vector<std::string>& fields) const {
    return json_fields(output_of({program("logdump"), "--home", home.path(), "--json", "-c",
                                  fmt::format("open dirdat/{} n all", trail)}),
                       fields);
  }

  // Of a command's answer in JSON.
  [[nodiscard]] std::string json(const std::string& command,
                                 const std::vector<std::string>& fields) const {
    return json_fields(
               output_of({program("ggsci"), "--home", home.path(), "--json", "-c", command}),
               fields)
        .at(0);
  }

  // Commits each on the source, as a transaction of its own.
  void insert(std::initializer_list<int> ids) const {
    for (const int id : ids) source->execute(fmt::format("INSERT INTO t VALUES ({})", id));
  }

  std::string engine = GENERATE(from_range(engine_names()));
  std::shared_ptr<Database> source = create_database(engine, Side::source);
  std::shared_ptr<Database> target = create_database(engine, Side::target);
  std::string schema = source->schema();
  Pipeline pipeline;
  Home& home = pipeline.source_home();
};

}  // namespace trailspan::test
