#include "replicat/replicat.h"

#include <fmt/core.h>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "engines/registry.h"
#include "replicat/delivery.h"

#include "common/base/stop.h"

namespace trailspan::replicat {
namespace {

// RMTTASK's trail is only a way for the rows to get here.
void discard(const trail::Name& trail) {
  disk().remove(trail.head_file());
  for (const trail::FileNumber number : trail.list(disk())) disk().remove(trail.file(number));
}

}  // namespace

void Replicat::run_session(const process::Worker& worker) {
  const DatabaseAddress database = home::locate_database(worker.settings.login);
  const auto target = engine_for(database).open_target(database);

  // A load creates the tables that are missing.
  if (const auto job = worker.catalog.job(worker.group.name); !job || job->outcome) {
    Router{worker.settings.tables, *target, worker.monitor.statistics()}.check_named_targets();
  }

  ClaimRequest request{.group = worker.group.name.text(),
                       .copy = worker.await_input(),
                       .must_exist = worker.monitor.status().checkpoint.read.has_value()};
  if (first_claim_) request.held = first_claim_->epoch;
  const std::optional<Claim> claim = target->claim(request);
  if (!claim) {
    throw Error{{.failed = fmt::format("cannot resume applying to {}", database.text()),
                 .cause = "it has no checkpoint for this group, which has applied changes before",
                 .remedy = "Check TARGETDB. If the target was restored to before replication "
                           "began, delete the replicat and add it again."}};
  }
  if (!first_claim_) first_claim_ = claim;

  std::optional<trail::Position> accept_gaps_at;
  if (worker.arguments.contains("accept-gap")) accept_gaps_at = first_claim_->position;
  Delivery{worker, *target, claim->position, accept_gaps_at}.run();
  if (worker.group.is_task && params::is_task_trail(worker.group.input) && !stop_requested()) {
    discard(worker.group.input);
  }
}

}  // namespace trailspan::replicat
