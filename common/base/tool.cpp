#include "common/base/tool.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/descriptor.h"
#include "common/base/files.h"
#include "common/base/text.h"

namespace trailspan {

MemoryFile::MemoryFile(std::string_view contents)
    : file_{memfd_create("tool", MFD_CLOEXEC), "cannot create a file in memory"} {
  disk().open(path(), OpenMode::write)->write_at(0, contents);
}

Path MemoryFile::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

std::string MemoryFile::contents() const { return read_file(path(), SIZE_MAX).value(); }

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string run_tool(ToolCall call) {
  const std::array streams{MemoryFile{call.input}, MemoryFile{}, MemoryFile{}};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name{*each, std::string_view{*each}.find('=') + 1};
    const auto overrides = [&](const std::string& given) { return given.starts_with(name); };
    if (std::ranges::none_of(call.environment, overrides)) call.environment.emplace_back(*each);
  }

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int number = 0;
  for (const MemoryFile& stream : streams)
    posix_spawn_file_actions_adddup2(&actions, stream.descriptor(), number++);
  const std::string& name = call.arguments.front();
  pid_t id = 0;
  const int failure =
      posix_spawnp(&id, name.c_str(), &actions, nullptr, null_terminated(call.arguments).data(),
                   null_terminated(call.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) {
    throw Error{{.failed = fmt::format("cannot run {}", name),
                 .cause = system_message(failure),
                 .remedy = "Install it, or put it on PATH."}};
  }
  if (int status = 0; waitpid(id, &status, 0) == id && status == 0)
    return streams[STDOUT_FILENO].contents();
  const std::string complaint = streams[STDERR_FILENO].contents();
  throw Error{{.failed = fmt::format("{} failed", name),
               .cause = fmt::to_string(fmt::join(split_lines(complaint), " "))}};
}

}  // namespace trailspan
