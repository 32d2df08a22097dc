// Runs commands one after another. The few that cannot go to a manager are done here.
#pragma once

#include <iostream>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "common/params/cursor.h"
#include "common/process/client.h"

namespace trailspan::ggsci {

class Session {
 public:
  Session(Path home, std::istream& in, std::ostream& out, bool wants_json)
      : home_{std::move(home)},
        in_{in},
        out_{out},
        prompts_{wants_json ? nullptr : out.rdbuf()},
        client_{out, wants_json} {}

  // Prompts for commands until EXIT or the end of the input.
  void converse();
  // False after EXIT. A failure is printed and remembered, and the session goes on.
  bool run(const std::string& line);
  [[nodiscard]] bool has_failed() const { return failed_; }

 private:
  [[nodiscard]] std::string prompt() const;
  void dispatch(const std::string& line);
  void create_subfolders();
  void stop_manager(params::Cursor& in);
  void obey(const Path& file);
  void show_history(params::Cursor& in);
  std::vector<std::string> known_words();

  Path home_;
  std::istream& in_;
  std::ostream& out_;
  std::ostream prompts_;  // the same, or nowhere if the output is JSON
  process::Client client_;
  std::vector<std::string> history_;  // without passwords
  int nesting_ = 0;                   // of OBEY files
  bool has_ended_ = false;
  bool failed_ = false;
};

}  // namespace trailspan::ggsci
