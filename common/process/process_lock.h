// Makes a process the only one of its name in a home, and lets others find it. The kernel drops
// the lock when the process dies, so there are no stale pid files to judge.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string_view>

#include "common/base/descriptor.h"

namespace trailspan::process {

class ProcessLock {
 public:
  // Throws if another process has it.
  explicit ProcessLock(std::string_view name);

  // Never ask about a lock that this process holds: closing any descriptor of the file drops it.
  static std::optional<pid_t> holder(std::string_view name);

 private:
  Descriptor file_;
};

}  // namespace trailspan::process
