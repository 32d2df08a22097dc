// Runs commands one after another. The few that cannot go to a manager are done here.
#pragma once

#include <istream>
#include <ostream>
#include <string>

#include "common/base/files.h"
#include "common/process/client.h"

namespace trailspan::ggsci {

class Session {
 public:
  Session(Path home, std::istream& in, std::ostream& out)
      : home_{std::move(home)}, in_{in}, out_{out}, client_{out} {}

  // Prompts for commands until EXIT or the end of the input.
  void converse();
  // False after EXIT. A failure is printed and remembered, and the session goes on.
  bool run(const std::string& line);
  [[nodiscard]] bool has_failed() const { return failed_; }

 private:
  void create_subfolders();
  bool confirm(std::string_view question);

  Path home_;
  std::istream& in_;
  std::ostream& out_;
  process::Client client_;
  bool failed_ = false;
};

}  // namespace trailspan::ggsci
