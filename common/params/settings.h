// What a parameter file says. Each role reads only its own part.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/base/time.h"
#include "common/mapping/rules.h"
#include "common/params/group_name.h"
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
  std::optional<Alias> alias{};  // stands for the user and the password
};

struct RemoteHost {
  std::string host{};
  std::uint16_t port = 7809;
  bool compress = false;
  Duration timeout = 30s;
};

struct OutputTrail {
  trail::Name name{};
  bool remote = false;
  std::optional<std::uint64_t> megabytes{};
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

  // Extract and pump
  std::optional<OutputTrail> output{};
  std::optional<RemoteHost> remote{};

  // Replicat
  std::uint64_t operations_per_commit = 25'000;
  bool set_based = true;

  bool filters_by_instantiation = false;
  bool ends_by_itself = false;
  std::optional<trail::Name> input{};  // of a task

  // Manager
  std::optional<std::uint16_t> port{};
  std::vector<GroupPattern> autostart{};
  std::vector<RestartRule> autorestart{};
  std::vector<PurgeRule> purge{};
  Duration purge_interval = 5s;

  // GLOBALS: URLs by upper-case name
  std::map<std::string, std::string> databases{};

  // The file's lines, without its passwords.
  std::vector<std::string> shown{};
  // About what was accepted and has no effect.
  std::vector<std::string> notices{};
};

}  // namespace trailspan::params
