// SWITCHOVER between any two engines, through a pump.
#include "tests/contract/engine_pair.h"

namespace trailspan::test {
namespace {

TEST_CASE_METHOD(EnginePair, "each switchover turns the flow round, and nothing comes twice") {
  source->execute("CREATE TABLE here (n integer, note text)");
  target->execute("CREATE TABLE there (n integer, note text)");
  pipeline.options().maps = "ADVANCESEQUENCES\n" + map("here", "there");
  pipeline.start();
  Rows written;
  for (int turn = 0; turn < 4; ++turn) {
    const bool is_forward = turn % 2 == 0;
    const std::string replicat = is_forward ? "rep" : "rep_b";
    (is_forward ? source : target)
        ->execute(
            fmt::format("INSERT INTO {} VALUES ({}, 'x')", is_forward ? "here" : "there", turn));
    written.push_back(std::to_string(turn));
    CHECK_THAT(home.command("SWITCHOVER REPLICAT " + replicat), Contains("is the live side"));
    home.command(is_forward ? "WAIT rep_b" : "WAIT rep");
    CHECK(source->query("SELECT n FROM here WHERE note = 'x' ORDER BY n") == written);
    CHECK(target->query("SELECT n FROM there WHERE note = 'x' ORDER BY n") == written);
  }
  CHECK_THAT(home.event_log(), !Contains("ERROR"));
}

TEST_CASE("a source that cannot be fenced is not switched over while it is being written to") {
  const auto source = create_database("sqlite", Side::source);
  const auto target = create_database("sqlite", Side::target);
  Pipeline pipeline{*source, *target};
  pipeline.on_both("CREATE TABLE t (n integer)");
  pipeline.start();
  Subprocess command{pipeline.source_home().ggsci_launch("SWITCHOVER rep, TIMEOUT 2")};
  wait_until("it has given up", [&] {
    source->execute("INSERT INTO t VALUES (1)");
    return !command.is_running();
  });
  CHECK_THAT(command.finish().output,
             Contains("is still being written to") && Contains("still the live side"));
  CHECK(pipeline.difference({"t"}) == kEqual);
}

}  // namespace
}  // namespace trailspan::test
