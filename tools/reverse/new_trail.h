// Writes a reversal as a trail of its own.
//
// Invariant: a replicat sees all of it or none, because the head moves once, after the last
// transaction. After a failure the files are removed. After a crash they hold nothing that a reader
// would apply.
#pragma once

#include <cstdint>

#include "undo/reversal.h"

namespace trailspan::reverse {

// Throws if a trail or file of that name exists.
void require_unused(FileSystem& files, const trail::Name& name);

void write_trail(FileSystem& files, const trail::Name& name, std::uint64_t file_size,
                 undo::Reversal& reversal);

}  // namespace trailspan::reverse
