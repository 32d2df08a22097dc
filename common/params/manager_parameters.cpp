// The parameters of the manager, and of GLOBALS.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/params/clauses.h"
#include "common/params/parameter_parts.h"

namespace trailspan::params {
namespace {

void port(Cursor& in, Settings& settings) {
  settings.port = static_cast<std::uint16_t>(in.number("a port", kPorts));
}

void http_port(Cursor& in, Settings& settings) {
  settings.http_port = static_cast<std::uint16_t>(in.number("a port", kPorts));
}

void autostart(Cursor& in, Settings& settings) {
  settings.autostart.push_back(read_group_pattern(in));
}

void autorestart(Cursor& in, Settings& settings) {
  RestartRule rule{.groups = read_group_pattern(in)};
  in.options({{"RETRIES", [&] { rule.retries = in.number("a count", kCounts); }},
              {"WAITMINUTES", [&] { rule.wait = in.duration(1min); }},
              {"WAITSECONDS", [&] { rule.wait = in.duration(1s); }},
              {"RESETMINUTES", [&] { rule.reset = in.duration(1min); }},
              {"RESETSECONDS", [&] { rule.reset = in.duration(1s); }}});
  settings.autorestart.push_back(std::move(rule));
}

void purge(Cursor& in, Settings& settings) {
  PurgeRule rule{.pattern = in.at_end() ? "./dirdat/*" : in.text("trails, such as ./dirdat/*")};
  in.options({{"USECHECKPOINTS"},
              {"MINKEEPFILES", [&] { rule.keep_files = in.number("a count", {1, kCounts.max}); }},
              {"MINKEEPMINUTES", [&] { rule.keep_time = in.duration(1min); }},
              {"MINKEEPHOURS", [&] { rule.keep_time = in.duration(1h); }},
              {"MINKEEPDAYS", [&] { rule.keep_time = in.duration(24h); }},
              {"FREQUENCYMINUTES", [&] { rule.frequency = in.duration(1min); }},
              {"FREQUENCYHOURS", [&] { rule.frequency = in.duration(1h); }}});
  in.refuse({"NOUSECHECKPOINTS"});
  settings.purge.push_back(std::move(rule));
}

void check_minutes(Cursor& in, Settings& settings) { settings.purge_interval = in.duration(1min); }

void named_database(Cursor& in, Settings& settings) {
  const std::string name = to_upper(in.text("a short name"));
  settings.databases[name] = in.text("a database's URL");
}

template <auto kField, std::int64_t kSeconds>
void alert_time(Cursor& in, Settings& settings) {
  settings.group_alerts.*kField = in.duration(kSeconds * 1s);
}

void down_critical(Cursor& /*in*/, Settings& settings) {
  settings.group_alerts.stopped_is_down = true;
}

void read_program(Cursor& in, AccessRule& rule) {
  const bool is_any = in.accept("*");
  const bool is_receiver = is_any || in.accept("SERVER") || in.accept("COLLECTOR");
  const bool is_task = !is_receiver && in.accept("REPLICAT");
  // No other home can reach these, whatever a rule says.
  if (!is_receiver && !is_task && !in.accept("GGSCI") && !in.accept("GUI") && !in.accept("MGR") &&
      !in.accept("MANAGER"))
    throw in.unexpected("a program");
  rule.covers_trails = is_receiver;
  rule.covers_tasks = is_any || is_task;
}

std::string read_address(Cursor& in) {
  std::string address = to_lower(in.text("an IP address"));
  const char* const allowed =
      address.find(':') != std::string::npos ? "0123456789abcdef:*?" : "0123456789.*?";
  if (address.find_first_not_of(allowed) == std::string::npos) return address;
  throw in.error({.failed = fmt::format("'{}' is not an IP address", address),
                  .remedy = "Write one, with * for any part, as in 192.0.2.*."});
}

void access_rule(Cursor& in, Settings& settings) {
  AccessRule rule{.place = place_of(in.previous())};
  in.options({{"PROG", [&] { read_program(in, rule); }},
              {"IPADDR", [&] { rule.address = read_address(in); }},
              {"PRI", [&] { rule.priority = in.number("a priority", {1, 99}); }},
              {"ALLOW", [&] { rule.allows = true; }},
              {"DENY", [&] { rule.allows = false; }}});
  in.refuse({"USER", "USERID", "USERIDALIAS"});
  settings.access.push_back(std::move(rule));
}

constexpr std::int64_t kMinute = 60;
constexpr std::int64_t kHour = 3600;

constexpr auto kParameters = std::to_array<Parameter>({
    {"PORT", Role::manager, port, "n", "Where it receives trails, on every interface. Required."},
    {"HTTPPORT", Role::manager, http_port, "n",
     "Serves the [status page and metrics](monitoring.md#status-page) on 127.0.0.1."},
    {"ACCESSRULE", Role::manager, access_rule,
     "[, PROG {* | SERVER | REPLICAT}] [, IPADDR address] [, PRI n], {ALLOW | DENY}",
     "Which addresses may send trails (SERVER) or RMTTASK loads (REPLICAT), beside being paired. "
     "The first rule that matches holds, by PRI and then by order. Once a rule allows some "
     "addresses, the others are refused, except for this home's own groups."},
    {"AUTOSTART", Role::manager, autostart, "groups", "Starts them when the manager starts."},
    {"AUTORESTART", Role::manager, autorestart,
     "groups [, RETRIES n] [, WAITMINUTES n | WAITSECONDS n] [, RESETMINUTES n]",
     "Restarts a group that was killed or crashed, after the wait (2 minutes), up to n + 1 times "
     "(2) in RESETMINUTES (120). A group that stopped for a cause that needs an operator is not "
     "restarted."},
    {"PURGEOLDEXTRACTS", Role::manager, purge,
     "trails [, MINKEEPFILES n] [, MINKEEPMINUTES n | MINKEEPHOURS n | MINKEEPDAYS n] [, "
     "FREQUENCYMINUTES n]",
     "Removes files that have been read, for trails such as ./dirdat/*. USECHECKPOINTS always "
     "holds."},
    {"CHECKMINUTES", Role::manager, check_minutes, "n", "How often to purge (every 5 seconds)."},
    {"LAGCRITICALSECONDS", Role::manager, alert_time<&GroupAlerts::critical_lag, 1>, "n",
     "Logs a warning as soon as a running group lags by more."},
    {"LAGCRITICALMINUTES", Role::manager, alert_time<&GroupAlerts::critical_lag, kMinute>, "n"},
    {"LAGCRITICALHOURS", Role::manager, alert_time<&GroupAlerts::critical_lag, kHour>, "n"},
    {"LAGINFOSECONDS", Role::manager, alert_time<&GroupAlerts::lag_to_report, 1>, "n",
     "Logs the lag of each running group that has at least this much."},
    {"LAGINFOMINUTES", Role::manager, alert_time<&GroupAlerts::lag_to_report, kMinute>, "n"},
    {"LAGINFOHOURS", Role::manager, alert_time<&GroupAlerts::lag_to_report, kHour>, "n"},
    {"LAGREPORTMINUTES", Role::manager, alert_time<&GroupAlerts::lag_interval, kMinute>, "n",
     "How often both are repeated (10 minutes)."},
    {"LAGREPORTHOURS", Role::manager, alert_time<&GroupAlerts::lag_interval, kHour>, "n"},
    {"DOWNREPORTMINUTES", Role::manager, alert_time<&GroupAlerts::down_interval, kMinute>, "n",
     "Logs each abended group at once, and again this often."},
    {"DOWNREPORTHOURS", Role::manager, alert_time<&GroupAlerts::down_interval, kHour>, "n"},
    {"DOWNCRITICAL", Role::manager, down_critical, "", "And each stopped one."},
    {"DATABASE", Role::globals, named_database, "name URL", "Gives a database a short name."},
});

}  // namespace

std::span<const Parameter> manager_parameters() { return kParameters; }

}  // namespace trailspan::params
