// A snapshot that one session holds open and others join, each to read a range of a table.
#pragma once

#include <memory>

#include "engines/api/engine.h"

namespace trailspan::postgres {

std::unique_ptr<Snapshot> make_snapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                                        Snapshot::Anchor anchor);

// See Source::snapshot().
std::unique_ptr<Snapshot> make_anchored_snapshot(const DatabaseAddress& address,
                                                 const mapping::Rules& rules, Duration patience);

}  // namespace trailspan::postgres
