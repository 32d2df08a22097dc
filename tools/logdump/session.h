// Runs commands one after another. A failure is printed and remembered, and the session goes on.
#pragma once

#include <istream>
#include <set>
#include <string>
#include <vector>

#include "tools/logdump/inspector.h"

namespace trailspan::logdump {

class Session {
 public:
  explicit Session(Console& console) : console_{console}, inspector_{console} {}

  // Prompts for commands until EXIT or the end of the input.
  void converse(std::istream& in);
  // Each line may hold several commands.
  void run(std::string_view script);
  void obey(const Path& script);
  void end() { has_ended_ = true; }

  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] const std::vector<std::string>& history() const { return history_; }
  Console& console() { return console_; }
  Inspector& inspector() { return inspector_; }

 private:
  [[nodiscard]] bool goes_on() const { return !has_ended_ && !console_.is_closed(); }
  void run_line(std::string_view line);

  Console& console_;
  Inspector inspector_;
  std::vector<std::string> history_;
  std::set<Path> obeying_;
  bool has_failed_ = false;
  bool has_ended_ = false;
};

}  // namespace trailspan::logdump
