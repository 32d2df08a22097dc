// What a parameter file says. Each role reads only its own part.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/schedule.h"
#include "common/base/time.h"
#include "common/mapping/rules.h"
#include "common/params/group_name.h"
#include "common/trail/moment.h"
#include "common/trail/name.h"

namespace trailspan::params {

// Names an entry of the credential store.
struct Alias {
  std::string name{};
  std::string domain = "default";
};

// As typed. The database may be a URL, a name from GLOBALS, or part of the user: app@shop.
struct Login {
  std::string database{};
  std::string user{};
  std::string password{};
  bool is_encrypted = false;     // the password is what ENCRYPT PASSWORD has printed
  std::optional<Alias> alias{};  // stands for the user and the password
};

struct RemoteHost {
  std::string host{};
  std::uint16_t port = 7809;
  bool compress = false;
  Duration timeout = 30s;
};

inline constexpr std::uint64_t kDefaultMegabytes = 500;

struct OutputTrail {
  trail::Name name{};
  bool remote = false;
  std::optional<std::uint64_t> megabytes{};
};

// A trail, and what the file says about it.
struct Output {
  OutputTrail trail{};
  std::optional<RemoteHost> host{};
  std::optional<bool> encrypts{};  // if the file does not say, what was encrypted stays so
  mapping::Rules tables{};
  std::size_t first_rule = 0;  // of the file's

  // Tells it from the group's others.
  [[nodiscard]] std::string label() const {
    return (host ? host->host + ":" + std::to_string(host->port) : "") + trail.name.text();
  }
};

struct Reporting {
  std::optional<std::uint64_t> count_every_records{};
  std::optional<Duration> count_every{};
  bool shows_rate = false;
  std::vector<Schedule> statistics{};
  bool resets_statistics = false;
  std::vector<Schedule> rollovers{};
};

struct Discarding {
  std::optional<Path> file{};  // if it is not the usual one
  bool is_off = false;
  bool purges = false;
  std::uint64_t megabytes = 50;
  std::vector<Schedule> rollovers{};
};

// What the manager warns of on an extract's source.
struct SourceAlerts {
  Duration interval = 1min;
  Duration long_transaction = 1h;
  std::uint64_t retained_megabytes = 1024;
};

// And of the groups.
struct GroupAlerts {
  Duration lag_interval = 10min;
  std::optional<Duration> lag_to_report{};
  std::optional<Duration> critical_lag{};
  std::optional<Duration> down_interval{};
  bool stopped_is_down = false;
};

struct AccessRule {
  bool covers_trails = true;
  bool covers_tasks = true;
  std::string address = "*";
  std::uint64_t priority = 100;  // the lowest number first
  bool allows = true;
  std::string place{};
};

struct RestartRule {
  GroupPattern groups{};
  std::uint64_t retries = 2;
  Duration wait = 2min;
  Duration reset = 120min;
};

struct PurgeRule {
  Path pattern{};
  std::uint64_t keep_files = 1;
  Duration keep_time{};
  std::optional<Duration> frequency{};
};

struct Settings {
  // Every group
  std::optional<GroupName> group{};
  Login login{};
  mapping::Rules tables{};
  mapping::Rule switches{};  // what the next TABLE or MAP starts from
  bool is_task = false;      // SOURCEISTABLE or SPECIALRUN
  std::map<std::string, std::string> environment{};
  std::optional<Timestamp> begin{};
  std::optional<Timestamp> end{};
  bool ends_at_runtime = false;
  bool only_checks = false;
  bool needs_no_name = false;
  bool requires_encryption = false;
  Reporting reporting{};

  // Extract and pump
  std::vector<Output> outputs{};
  std::optional<RemoteHost> remote{};  // these two are for the next trail
  std::optional<bool> encrypts{};
  SourceAlerts source_alerts{};

  // Replicat
  std::uint64_t operations_per_commit = 25'000;
  bool set_based = true;
  bool advances_sequences = false;
  std::string tag{mapping::kUsualTag};
  bool filters_by_instantiation = false;
  bool trusts_ddl = false;  // the file has a DDL statement, so the source's own SQL may be run
  std::vector<mapping::DdlErrorRule> ddl_errors{};
  Discarding discarding{};
  std::optional<trail::Name> input{};  // of a task

  // Manager
  std::optional<std::uint16_t> port{};
  std::optional<std::uint16_t> http_port{};
  std::vector<GroupPattern> autostart{};
  std::vector<RestartRule> autorestart{};
  std::vector<PurgeRule> purge{};
  Duration purge_interval = 5s;
  GroupAlerts group_alerts{};
  std::vector<AccessRule> access{};

  // GLOBALS: URLs by upper-case name
  std::map<std::string, std::string> databases{};

  // The file's lines, without its passwords.
  std::vector<std::string> shown{};
  // About what was accepted and has no effect.
  std::vector<std::string> notices{};
};

}  // namespace trailspan::params
