#include "common/process/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/base/files.h"
#include "common/base/tool.h"

namespace trailspan::process {

std::optional<Process> Process::find(pid_t id) {
  const auto handle = static_cast<int>(syscall(SYS_pidfd_open, id, 0));
  if (handle < 0 && errno == ESRCH) return std::nullopt;
  return Process{id, {handle, "cannot watch a process"}};
}

bool Process::wait_for_end(Duration timeout) const { return wait_readable(descriptor(), timeout); }

void Process::signal(int number) const {
  syscall(SYS_pidfd_send_signal, descriptor(), number, nullptr, 0);
}

std::string Process::reap() const {
  siginfo_t end{};
  if (waitid(P_PIDFD, static_cast<id_t>(descriptor()), &end, WEXITED) != 0) return "ended";
  return fmt::format("{} {}",
                     end.si_code == CLD_EXITED ? "exited with status" : "was killed by signal",
                     end.si_status);
}

Process spawn(const std::string& program, std::vector<std::string> arguments, Attachment attachment,
              int input) {
  const Path path = std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
  arguments.insert(arguments.begin(), {path, "--home", std::filesystem::current_path()});
  const std::vector<char*> pointers = null_terminated(arguments);

  const bool detached = attachment == Attachment::detached;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (input >= 0) {
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  if (detached) posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | (detached ? POSIX_SPAWN_SETSID : 0));

  pid_t id = 0;
  const int failure =
      posix_spawn(&id, path.c_str(), &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (failure != 0) throw file_error("run", path, failure);
  return Process::find(id).value();  // a child stays findable until it is reaped
}

Partner spawn_partner(const std::string& program, const std::string& mode, Attachment attachment) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  Descriptor ours{ends[0], "cannot create a socket"};
  const Descriptor theirs{ends[1], "cannot create a socket"};
  return {spawn(program, {mode}, attachment, theirs.get()),
          net::Channel::local(std::move(ours), "the " + program, kNoTimeout)};
}

net::Channel channel_to_parent(std::string name) {
  Descriptor socket{dup(STDIN_FILENO), "cannot talk to " + name};
  return net::Channel::local(std::move(socket), std::move(name), kNoTimeout);
}

}  // namespace trailspan::process
