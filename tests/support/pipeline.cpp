#include "tests/support/pipeline.h"

#include <fmt/core.h>

#include <algorithm>

namespace trailspan::test {
namespace {

std::string or_else(const std::string& given, const std::string& usual) {
  return given.empty() ? usual : given;
}

}  // namespace

Pipeline::Pipeline(Database& source, Database& target, PipelineOptions options)
    : source_{source},
      target_{target},
      options_{std::move(options)},
      source_home_{options_.manager} {
  if (options_.two_homes) target_home_.emplace(options_.manager);
}

void Pipeline::on_both(const std::string& sql) {
  source_.execute(sql);
  target_.execute(sql);
}

void Pipeline::add() {
  added_ = true;
  const std::uint16_t port = options_.pump_port != 0 ? options_.pump_port : target_home().port();
  source_home().write_parameters(
      "ext", fmt::format("EXTRACT ext\nSOURCEDB {}\nEXTTRAIL ./dirdat/aa\n{}\n",
                         or_else(options_.source_url, source_.url()),
                         or_else(options_.tables, fmt::format("TABLE {}.*;", source_.schema()))));
  source_home().write_parameters(
      "pmp", fmt::format("EXTRACT pmp\nRMTHOST 127.0.0.1, MGRPORT {} {}\nRMTTRAIL ./dirdat/bb\n"
                         "TABLE *.*;\n",
                         port, options_.link));
  target_home().write_parameters(
      "rep",
      fmt::format("REPLICAT rep\nTARGETDB {}\n{}\n", or_else(options_.target_url, target_.url()),
                  or_else(options_.maps, fmt::format("MAP {}.*, TARGET {}.*;", source_.schema(),
                                                     target_.schema()))));
  source_home().command("START MANAGER");
  if (target_home_) {
    target_home_->command("START MANAGER");
    source_home().pair_with(*target_home_, port);
  }
  source_home().command(fmt::format(R"(
    DBLOGIN SOURCEDB {0}
    {1}
    ADD EXTRACT ext, TRANLOG, BEGIN NOW
    ADD EXTTRAIL ./dirdat/aa, EXTRACT ext, MEGABYTES {2}
    ADD EXTRACT pmp, EXTTRAILSOURCE ./dirdat/aa
    ADD RMTTRAIL ./dirdat/bb, EXTRACT pmp, MEGABYTES {2})",
                                    or_else(options_.source_url, source_.url()), options_.trandata,
                                    options_.megabytes));
  target_home().command("ADD REPLICAT rep, EXTTRAIL ./dirdat/bb");
}

void Pipeline::start() {
  if (!added_) add();
  source_home().command("START ER *");
  if (target_home_) target_home_->command("START ER *");
}

void Pipeline::stop() {
  source_home().command("STOP ER *");
  if (target_home_) target_home_->command("STOP ER *");
}

void Pipeline::wait_until_caught_up(Duration limit) {
  target_home().command(fmt::format("WAIT REPLICAT rep, TIMEOUT {}", limit / 1s));
}

std::string Pipeline::difference(const std::vector<std::string>& tables) {
  wait_until_caught_up();
  return test::difference(source_, target_, tables);
}

PostgresPair::PostgresPair(PostgresServer& source_on, PostgresServer& target_on)
    : source_server{source_on},
      target_server{target_on},
      source{*source_on.create_database()},
      target{*target_on.create_database()} {}

PostgresPair::~PostgresPair() {
  try {
    source_server.drop_database(source.name());
    target_server.drop_database(target.name());
  } catch (const std::exception& failure) {
    fmt::print(stderr, "cannot drop a test's databases: {}\n", failure.what());
  }
}

std::string difference(Database& source, Database& target, const std::vector<std::string>& tables) {
  for (const std::string& table : tables) {
    const Rows expected = source.rows(table);
    const Rows actual = target.rows(table);
    const auto [left, right] = std::ranges::mismatch(expected, actual);
    if (left == expected.end() && right == actual.end()) continue;
    return fmt::format("{} has {} rows on the source and {} on the target; {:.500} meets {:.500}",
                       table, expected.size(), actual.size(),
                       left == expected.end() ? "nothing" : *left,
                       right == actual.end() ? "nothing" : *right);
  }
  return {};
}

}  // namespace trailspan::test
