// The changes of a reversal, a line each.
#pragma once

#include "undo/reversal.h"

namespace trailspan::undo {

// The first that would be made. They are not yet printable().
std::vector<std::string> preview(Reversal& reversal, std::uint64_t most_changes);

}  // namespace trailspan::undo
