// The frame around every program: options, --help, --version and the last word on a failure.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trailspan {

struct CommandLineOption {
  const char* name;   // "command,c" gives --command and -c
  const char* value;  // its placeholder in --help, or null for a switch
  const char* help;
};

struct Program {
  std::string_view name;
  std::string_view summary;
  std::vector<CommandLineOption> options;  // beside --home, --help and --version
  std::string_view operands{};             // for --help; if empty, the program takes none
};

// The values given for each long option name, and under "" the operands. A switch that is present
// has none.
using Arguments = std::map<std::string, std::vector<std::string>, std::less<>>;

inline std::vector<std::string> values_of(const Arguments& arguments, std::string_view name) {
  const auto found = arguments.find(name);
  return found != arguments.end() ? found->second : std::vector<std::string>{};
}

std::string_view version();

// Returns the exit status: that of `body`, 1 if it throws, or 2 for a wrong command line.
int run_program(const Program& program, std::span<char*> command_line,
                const std::function<int(const Arguments&)>& body) noexcept;

}  // namespace trailspan
