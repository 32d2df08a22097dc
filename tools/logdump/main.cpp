#include <iostream>

#include "common/home/home.h"
#include "tools/logdump/session.h"

namespace trailspan::logdump {
namespace {

int run(const Arguments& arguments) {
  home::visit(arguments);
  Console console{std::cout, std::cerr};
  console.set_json(arguments.contains("json"));
  Session session{console};
  const std::vector<std::string> scripts = values_of(arguments, "command");
  if (scripts.empty()) session.converse(std::cin);
  for (const std::string& script : scripts) session.run(script);
  return session.has_failed() || console.is_closed() ? 1 : 0;
}

}  // namespace
}  // namespace trailspan::logdump

int main(int argc, char** argv) {
  return trailspan::run_program(
      {"logdump",
       "Shows what a trail holds. Commands come from a terminal, a pipe or -c; HELP lists them.\n"
       "The exit status is 1 if any of them failed.",
       {{"command,c", "COMMAND", "run this instead of reading commands; may be repeated"},
        {"json", nullptr, "print only lines of JSON, and errors on standard error"}}},
      {argv, argv + argc}, trailspan::logdump::run);
}
