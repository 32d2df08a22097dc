#include "common/process/process_lock.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "common/home/home.h"

namespace trailspan::process {
namespace {

Descriptor open_lock_file(std::string_view name) {
  const Path path = home::lock_file(name);
  return {open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600),
          fmt::format("cannot open {}", path.string())};
}

struct flock whole_file() {
  struct flock lock{};
  lock.l_type = F_WRLCK;
  return lock;
}

}  // namespace

ProcessLock::ProcessLock(std::string_view name) : file_{open_lock_file(name)} {
  struct flock lock = whole_file();
  if (fcntl(file_.get(), F_SETLK, &lock) == 0) return;
  throw Error{{.failed = fmt::format("{} is already running in this home, as process {}", name,
                                     holder(name).value_or(0)),
               .remedy = "Stop that one first."}};
}

std::optional<pid_t> ProcessLock::holder(std::string_view name) {
  struct flock lock = whole_file();
  ENSURE(fcntl(open_lock_file(name).get(), F_GETLK, &lock) == 0);
  if (lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

}  // namespace trailspan::process
