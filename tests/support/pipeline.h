// Extract EXT, pump PMP and replicat REP between two databases, by way of trails aa and bb.
#pragma once

#include <optional>

#include "tests/support/home.h"
#include "tests/support/postgres.h"

namespace trailspan::test {

struct PipelineOptions {
  bool two_homes = false;
  // Each is empty for the usual.
  std::string tables{};    // the extract's statements
  std::string maps{};      // the replicat's statements
  std::string manager{};   // beside PORT
  std::string link{};      // after RMTHOST's port
  std::string trandata{};  // the commands between DBLOGIN and ADD EXTRACT
  std::string source_url{};
  std::string target_url{};
  std::uint16_t pump_port = 0;  // for a proxy; the receiving manager's own port if zero
  int megabytes = 500;
};

class Pipeline {
 public:
  Pipeline(Database& source, Database& target, PipelineOptions options = {});

  Home& source_home() { return source_home_; }
  Home& target_home() { return target_home_ ? *target_home_ : source_home_; }
  // The home in which a group runs.
  Home& home_of(const std::string& group) { return group == "rep" ? target_home() : source_home(); }
  // Takes effect when the pipeline is added.
  PipelineOptions& options() { return options_; }

  void on_both(const std::string& sql);
  // Starts the managers and adds the groups, so capture begins here.
  void add();
  // Adds the groups if need be, and starts them.
  void start();
  void stop();
  void wait_until_caught_up(Duration limit = 120s);
  // Waits until caught up. Then the first row in which the two sides differ, or nothing.
  std::string difference(const std::vector<std::string>& tables);

 private:
  Database& source_;
  Database& target_;
  PipelineOptions options_;
  Home source_home_;
  std::optional<Home> target_home_;
  bool added_ = false;
};

// A fresh database on each of two servers, dropped afterwards.
class PostgresPair {
 public:
  explicit PostgresPair(PostgresServer& source_on = shared_source_server(),
                        PostgresServer& target_on = shared_target_server());
  ~PostgresPair();
  PostgresPair(const PostgresPair&) = delete;
  PostgresPair& operator=(const PostgresPair&) = delete;

  PostgresServer& source_server;
  PostgresServer& target_server;
  PostgresDatabase source;
  PostgresDatabase target;
};

inline constexpr std::string_view kEqual;

// The first row in which two databases differ, or kEqual.
std::string difference(Database& source, Database& target, const std::vector<std::string>& tables);

}  // namespace trailspan::test
