#pragma once

#include "engines/api/source.h"

namespace trailspan::mysql {

std::unique_ptr<Snapshot> make_snapshot(const DatabaseAddress& address, const mapping::Rules& rules,
                                        Snapshot::Anchor anchor);

}  // namespace trailspan::mysql
