#include <iostream>

#include "common/home/home.h"
#include "tools/ggsci/session.h"

namespace trailspan::ggsci {
namespace {

int run(const Arguments& arguments) {
  Session session{home::locate(arguments), std::cin, std::cout, arguments.contains("json")};
  if (const auto commands = arguments.find("command"); commands == arguments.end()) {
    session.converse();
  } else {
    for (const std::string& script : commands->second) {
      for (const std::string_view line : split_lines(script)) {
        if (!session.run(std::string{line})) return session.has_failed() ? 1 : 0;
      }
    }
  }
  return session.has_failed() ? 1 : 0;
}

}  // namespace
}  // namespace trailspan::ggsci

int main(int argc, char** argv) {
  return trailspan::run_program(
      {"ggsci",
       "Runs commands in a home, from a terminal, a pipe or -c. HELP lists them.\n"
       "The exit status is 1 if any of them failed.",
       {{"command,c", "COMMAND", "run this instead of reading commands; may be repeated"},
        {"json", nullptr, "answer INFO, STATS and LAG with a line of JSON, and show no prompts"}}},
      {argv, argv + argc}, trailspan::ggsci::run);
}
