#pragma once

#include "engines/api/engine.h"

namespace trailspan::kafka {

// Kafka has no place for a checkpoint, so that lies in the home, in a file of this other engine's.
const Engine& engine(const Engine& ledger);

}  // namespace trailspan::kafka
