// The daemon: one loop that accepts connections, tends the groups and purges trails.
//
// It holds nothing that is not also on disk, so killing it loses nothing.
#pragma once

#include <functional>

namespace trailspan::manager {

// Calls `ready` once commands are answered. If it gets that far, it ends the process itself.
[[noreturn]] void run_manager(bool log_to_standard_error, const std::function<void()>& ready);

}  // namespace trailspan::manager
