// A home, driven through ggsci as an administrator would.
#pragma once

#include <string>

#include "tests/support/system.h"

namespace trailspan::test {

class Home {
 public:
  // With its folders and a manager's parameter file; the manager is not started.
  explicit Home(const std::string& manager_parameters = "");
  // Kills the processes that run in it.
  ~Home();
  Home(const Home&) = delete;
  Home& operator=(const Home&) = delete;

  [[nodiscard]] const Path& path() const { return folder_.path(); }
  [[nodiscard]] std::uint16_t port() const { return port_; }
  void write_parameters(const std::string& name, const std::string& text) const;
  [[nodiscard]] std::string report(const std::string& name) const;
  [[nodiscard]] std::string event_log() const { return read_text(path() / "ggserr.log"); }
  // The names of a trail's files.
  [[nodiscard]] std::vector<std::string> trail_files(const std::string& trail) const;

  // Pipes a script to ggsci.
  [[nodiscard]] Outcome ggsci(const std::string& script) const;
  // Runs the trailspan program with this home.
  [[nodiscard]] Outcome trailspan(std::vector<std::string> arguments,
                                  const std::string& input = "") const;
  // A command that runs while the test goes on.
  [[nodiscard]] Launch ggsci_launch(const std::string& script) const;
  // Each returns the output, and throws if the exit status is not the one that it expects.
  std::string command(const std::string& script) const;
  std::string failing_command(const std::string& script) const;

  // RUNNING, STOPPED or ABENDED, from INFO ALL.
  [[nodiscard]] std::string state(const std::string& group) const;
  void await_state(const std::string& group, const std::string& wanted) const;
  // Waits for the group to abend, and returns what INFO then says.
  std::string await_abend(const std::string& group) const;
  // Zero if it is not running. The manager is MGR.
  [[nodiscard]] pid_t process_id(const std::string& name) const;
  // With SIGKILL, if it is running; returns once it is gone.
  void kill(const std::string& name) const;

  // Lets this home send trails to `receiver`, whose manager is running and is reached on `port`.
  void pair_with(const Home& receiver, std::uint16_t port, const std::string& options = "") const;

 private:
  std::string expect_status(int status, const std::string& script) const;

  TemporaryFolder folder_;
  std::uint16_t port_ = free_port();
};

}  // namespace trailspan::test
