#include "common/base/terminal.h"

#include <termios.h>
#include <unistd.h>

#include <iostream>

#include "common/base/error.h"

namespace trailspan {

std::string read_secret(std::string_view prompt, std::istream& in, std::ostream& out) {
  termios usual{};
  const bool at_terminal = tcgetattr(STDIN_FILENO, &usual) == 0;
  termios silent = usual;
  silent.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  if (at_terminal) tcsetattr(STDIN_FILENO, TCSANOW, &silent);
  out << prompt << std::flush;
  std::string line;
  const bool has_line = static_cast<bool>(std::getline(in, line));
  if (at_terminal) tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  out << '\n';
  if (!has_line) throw Error{{.failed = "no password was given", .cause = "the input has ended"}};
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace trailspan
