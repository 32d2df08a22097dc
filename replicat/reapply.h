// REAPPLY: tries the changes that were discarded once more, in their order.
//
// One that fails again stays, and so do the later ones of its row. A transaction that was discarded
// whole is applied whole, or stays whole.
#pragma once

#include "common/home/job.h"
#include "replicat/session.h"

namespace trailspan::replicat {

// Between two source transactions.
Job::Outcome reapply(const Session& session, Discards& discards,
                     const mapping::TablePattern& tables);

}  // namespace trailspan::replicat
