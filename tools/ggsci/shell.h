// The commands that run other programs. They run in ggsci, as its user, and never in the manager.
#pragma once

#include <string>

#include "common/base/files.h"

namespace trailspan::ggsci {

// Each throws if the program fails.
void run_in_shell(const std::string& command);
// With VISUAL, else EDITOR, else vi.
void edit_file(const Path& file);

}  // namespace trailspan::ggsci
