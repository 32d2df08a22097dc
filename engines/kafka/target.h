#pragma once

#include "engines/api/engine.h"

namespace trailspan::kafka {

std::unique_ptr<Target> make_target(const DatabaseAddress& address, const Engine& ledger);

}  // namespace trailspan::kafka
