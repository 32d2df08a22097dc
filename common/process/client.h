// A tool's side of the conversation with the manager.
#pragma once

#include <ostream>
#include <string>

#include "common/protocol/command.h"

namespace trailspan::process {

class Client {
 public:
  explicit Client(std::ostream& out) : out_{out} {}

  // Has the manager run a command, and prints its answer. False if the command failed.
  bool send(const std::string& text);
  void start_manager();
  void stop_manager();

  // "user@database" after DBLOGIN.
  [[nodiscard]] const std::string& login_label() const { return login_.label; }

 private:
  std::ostream& out_;
  protocol::SessionLogin login_;
};

// The line that tells scripts of a failure.
void print_error(std::ostream& out, const std::exception& failure);

}  // namespace trailspan::process
