// Commands for heartbeats. They keep the name that administrators know, though there is no table.
#include <fmt/core.h>

#include "common/base/text.h"
#include "common/model/heartbeat.h"
#include "common/params/clauses.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

constexpr Duration kUsualPeriod = 10s;

}  // namespace

void set_heartbeat(Command& command) {
  params::Cursor& in = command.in;
  Duration period = command.catalog.heartbeat_period();
  if (period == 0s) period = kUsualPeriod;
  const auto without_effect = [&] {
    command.print(fmt::format("{} has no effect: no table is kept.", to_upper(in.previous().text)));
    in.text("a number");
  };
  in.options({{"FREQUENCY",
               [&] {
                 period = std::chrono::seconds{
                     in.number("a time in seconds", {1, kLongestHeartbeatPeriod.count()})};
               }},
              {"TARGETONLY"},
              {"RETENTION_TIME", without_effect},
              {"PURGE_FREQUENCY", without_effect}});
  in.expect_end();
  command.catalog.set_heartbeat_period(period);
  command.print(fmt::format("This home's extracts send a heartbeat every {}.",
                            counted(static_cast<std::uint64_t>(period / 1s), "second")));
}

void delete_heartbeat(Command& command) {
  command.in.expect_end();
  command.catalog.set_heartbeat_period({});
  command.print("This home's extracts send no heartbeats.");
}

void info_heartbeat(Command& command) {
  command.in.expect_end();
  const std::int64_t period = command.catalog.heartbeat_period() / 1s;
  Listing listing{command, "groups"};
  listing.add_text(period == 0 ? "This home's extracts send no heartbeats."
                               : fmt::format("Frequency interval: {} seconds.", period));
  for (const GroupView& view : command.fresh_views({})) {
    const Heartbeat& last = view.group.status.checkpoint.heartbeat;
    listing.add({fmt::format("{}: {}", view.group.title(), describe(last))},
                {{"name", view.group.name.text()}, {"heartbeat", to_json(last)}});
  }
  listing.finish({}, {{"frequency_seconds", period}});
}

}  // namespace trailspan::manager
