#include "replicat/replicat.h"

#include <fmt/core.h>

#include "common/home/home.h"
#include "engines/registry.h"
#include "replicat/delivery.h"

namespace trailspan::replicat {

void Replicat::run_session(const process::Worker& worker) {
  const DatabaseAddress database = home::locate_database(worker.settings.login);
  const auto target = engine_for(database).open_target(database);
  Router router{worker.settings.tables, *target, worker.monitor.statistics()};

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
  worker.monitor.report({.read = claim->position});

  std::optional<trail::Position> accept_gaps_at;
  if (worker.arguments.contains("accept-gap")) accept_gaps_at = first_claim_->position;
  Delivery delivery{worker, *target, router, claim->position, accept_gaps_at};
  worker.running();
  delivery.run();
}

}  // namespace trailspan::replicat
