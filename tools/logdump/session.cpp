#include "tools/logdump/session.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include "common/base/command_line.h"
#include "common/base/text.h"
#include "tools/logdump/commands.h"

namespace trailspan::logdump {
namespace {

constexpr std::size_t kLargestScript = 4 * kMegabyte;

}  // namespace

void Session::converse(std::istream& in) {
  console_.remark("Trailspan Log File Dump Utility");
  console_.remark(fmt::format("Version {}", version()));
  const bool at_terminal = isatty(STDIN_FILENO) != 0;
  std::string line;
  for (int number = 1; goes_on(); ++number) {
    console_.remark("");
    console_.prompt(fmt::format("Logdump {} >", number));
    const bool has_line = static_cast<bool>(std::getline(in, line));
    // A terminal echoes the end of the line itself. An answer must start on a line of its own.
    if (!at_terminal || !has_line) console_.remark("");
    if (!has_line) return;
    run(line);
  }
}

void Session::run(std::string_view script) {
  for (const std::string_view line : split_lines(script)) {
    if (goes_on() && !trim(line).empty()) run_line(line);
  }
}

void Session::obey(const Path& script) {
  const std::optional<std::string> text = read_file(script, kLargestScript);
  if (!text) throw file_error("read", script, ENOENT);
  const Path file = canonical(script);
  if (!obeying_.insert(file).second) {
    throw Error{{.failed = fmt::format("cannot obey {}", script.string()),
                 .cause = "it is being obeyed already",
                 .remedy = "Check that no file obeys itself."}};
  }
  run(*text);
  obeying_.erase(file);
}

// After a failure there is no telling where the next command starts, so the line ends there.
void Session::run_line(std::string_view line) {
  history_.emplace_back(trim(line));
  try {
    for (params::Cursor in{line}; goes_on() && in.next_statement();) {
      run_command(in, *this);
      inspector_.report_hidden();
    }
    console_.flush();
  } catch (const std::exception& failure) {
    console_.error(failure);
    has_failed_ = true;
  }
}

}  // namespace trailspan::logdump
