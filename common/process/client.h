// A tool's side of the conversation with the manager.
#pragma once

#include <iostream>
#include <string>

#include "common/protocol/command.h"

namespace trailspan::process {

class Client {
 public:
  explicit Client(std::ostream& out, bool wants_json = false)
      : out_{out}, wants_json_{wants_json} {}

  // They would spoil JSON, so they then go to standard error.
  std::ostream& errors() { return wants_json_ ? std::cerr : out_; }

  // Has the manager run a command, and prints its answer. False if the command failed.
  bool send(const std::string& text);
  void start_manager();
  void stop_manager();

  // "user@database" after DBLOGIN.
  [[nodiscard]] const std::string& login_label() const { return login_.label; }

 private:
  std::ostream& out_;
  bool wants_json_;
  protocol::SessionLogin login_;
};

// The line that tells scripts of a failure.
void print_error(std::ostream& out, const std::exception& failure);

}  // namespace trailspan::process
