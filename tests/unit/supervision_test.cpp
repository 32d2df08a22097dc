#include "manager/purge.h"
#include "manager/restart_budget.h"
#include "tests/support/checks.h"

namespace trailspan::test {
namespace {

TEST_CASE("RETRIES n allows n + 1 restarts, and RESETMINUTES allows them again") {
  const params::RestartRule rule{.retries = 2, .reset = 10min};
  const Instant start = now();
  manager::RestartBudget budget;
  for (const Instant window : {start, start + 10min}) {
    CHECK(budget.spend(rule, window));
    CHECK(budget.spend(rule, window + 1min));
    CHECK(budget.spend(rule, window + 2min));
    CHECK_FALSE(budget.spend(rule, window + 9min));
  }
}

TEST_CASE("a pattern covers the trails of its own folder, however the paths are spelt") {
  const auto covers = [](const char* pattern, const std::string& trail) {
    return manager::covers(pattern, trail::Name{trail});
  };
  CHECK(covers("./dirdat/*", "dirdat/aa"));
  CHECK(covers("dirdat/a*", std::filesystem::current_path() / "dirdat/x/../aa"));
  CHECK_FALSE(covers("./dirdat/a*", "./dirdat/bb"));
  CHECK_FALSE(covers("./dirdat/*", "./dirdat/../dirprm/aa"));
  CHECK_FALSE(covers("./dirdat/*", "./dirdat/deeper/aa"));
}

TEST_CASE("hours of lag never become days") {
  CHECK(format_duration(131h + 4min + 9s) == "131:04:09");
}

}  // namespace
}  // namespace trailspan::test
