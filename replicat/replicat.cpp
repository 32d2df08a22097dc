#include "replicat/replicat.h"

#include <fmt/core.h>

#include "common/home/home.h"
#include "common/params/clauses.h"
#include "engines/registry.h"
#include "replicat/delivery.h"

#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/trail/local_store.h"

namespace trailspan::replicat {
namespace {

// The rows of a snapshot that is under way would be passed over, or come twice, so its tables start
// again.
void move_checkpoint(const process::Worker& worker, Target& target,
                     const trail::Position& position) {
  const trail::Reader proof{disk(), worker.group.input, position};
  TableStates states{target, instantiation_owner(worker.group, position.trail),
                     worker.settings.tables};
  for (const auto& [name, state] : states) {
    if (state.has_snapshot()) states.want(name);
  }
  states.write();
  target.commit(position, {}, Durability::durable);
  log::info(log::Event::position, fmt::format("Positioned to EXTSEQNO {}, EXTRBA {}.",
                                              position.location.file, position.location.offset));
}

}  // namespace

void Replicat::run_session(const process::Worker& worker) {
  const DatabaseAddress database = home::locate_database(worker.settings.login);
  const auto target = engine_for(database).open_target(database);
  target->set_tag(worker.settings.tag);
  if (worker.settings.advances_sequences) target->advance_sequences();

  // A load creates the tables that are missing.
  if (const auto job = worker.catalog.job(worker.group.name); !job || job->outcome) {
    Router{worker.settings.tables, *target, worker.monitor.statistics()}.check_named_targets(
        worker.settings.trusts_ddl);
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
  process::Window window{worker};
  const bool is_moved = worker.stored_group().is_moved;
  const trail::Position start = window.skip_ahead(is_moved ? request.copy : claim->position);
  if (!first_claim_) {
    first_claim_ = claim;
    if (worker.arguments.contains("accept-gap")) exemptions_.gaps_at = start;
    exemptions_.skips_next = worker.arguments.contains("skip-transaction");
  }
  if (start != claim->position) move_checkpoint(worker, *target, start);
  if (is_moved) worker.catalog.clear_move(worker.group.name);
  if (!discards_) discards_.emplace(worker.group.name, worker.settings.discarding);

  Delivery{worker, *target, start, window, exemptions_, *discards_}.run();
  // RMTTASK's trail is only a way for the rows to get here.
  if (worker.group.is_task && params::is_task_trail(worker.group.input) && !stop_requested())
    trail::remove_trail(disk(), worker.group.input);
}

}  // namespace trailspan::replicat
