// Finds where a trail file is sound again after damage.
#pragma once

#include <cstdint>
#include <optional>

#include "common/trail/file_set.h"

namespace trailspan::trail {

// The RBA of the first sound frame that starts after `damage`, in the same file. A frame's checksum
// covers its place, so a frame that is only part of some row's value is never taken for one.
std::optional<std::uint64_t> next_sound_frame(const FileSet& files, Location damage);

}  // namespace trailspan::trail
