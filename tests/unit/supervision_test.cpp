#include "common/params/parser.h"
#include "manager/access.h"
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
    return trail::covers(pattern, trail::Name{trail});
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

TEST_CASE("the first access rule that matches holds, and a list of allowed addresses is complete") {
  const auto admits = [](const std::string& rules, const manager::Access& access) {
    try {
      check_access(params::parse("PORT 1\n" + rules, "mgr.prm", params::Role::manager).access,
                   access);
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  const std::string subnet = "ACCESSRULE, PROG SERVER, IPADDR 192.0.2.*, ALLOW\n";
  CHECK(admits("", {"198.51.100.1"}));
  CHECK(admits(subnet, {"192.0.2.7"}));
  CHECK_FALSE(admits(subnet, {"198.51.100.1"}));
  CHECK(admits(subnet, {.address = "127.0.0.1", .is_own_home = true}));
  CHECK(admits(subnet + "ACCESSRULE, IPADDR 192.0.2.7, DENY", {"192.0.2.7"}));
  CHECK_FALSE(admits(subnet + "ACCESSRULE, IPADDR 192.0.2.7, PRI 1, DENY", {"192.0.2.7"}));
  CHECK(admits("ACCESSRULE, PROG GGSCI, DENY\nACCESSRULE, PROG REPLICAT, DENY", {"192.0.2.7"}));
  CHECK_FALSE(admits("ACCESSRULE, PROG REPLICAT, DENY", {.address = "192.0.2.7", .is_task = true}));
  CHECK_FALSE(admits("ACCESSRULE, PROG SERVER, DENY", {.address = "192.0.2.7", .is_task = true}));
}

}  // namespace
}  // namespace trailspan::test
