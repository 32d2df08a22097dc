#include "tools/ggsci/shell.h"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/tool.h"

namespace trailspan::ggsci {
namespace {

void run_shell(std::vector<std::string> arguments, std::string_view what) {
  arguments.insert(arguments.begin(), {"/bin/sh", "-c"});
  pid_t id = 0;
  const int failure =
      posix_spawn(&id, "/bin/sh", nullptr, nullptr, null_terminated(arguments).data(), environ);
  if (failure != 0) throw file_error("run", "/bin/sh", failure);
  int status = 0;
  waitpid(id, &status, 0);
  if (status == 0) return;
  throw Error{{.failed = WIFEXITED(status)
                             ? fmt::format("{} ended with status {}", what, WEXITSTATUS(status))
                             : fmt::format("{} was killed", what)}};
}

}  // namespace

void run_in_shell(const std::string& command) { run_shell({command}, "the shell command"); }

// The editor's setting may hold options. The file's name stays one word.
void edit_file(const Path& file) {
  run_shell({R"(${VISUAL:-${EDITOR:-vi}} "$1")", "sh", Path{"."} / file}, "the editor");
}

}  // namespace trailspan::ggsci
