// A fence of statement triggers, which do not fire in a replicat's role. A read-only setting would
// not hold, since any session can undo it.
#pragma once

#include <memory>

#include "engines/api/fence.h"
#include "engines/api/source.h"

namespace trailspan::postgres {

std::unique_ptr<Fence> make_fence(const DatabaseAddress& address, const CaptureName& capture);

}  // namespace trailspan::postgres
