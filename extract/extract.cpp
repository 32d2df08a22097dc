#include "extract/extract.h"

#include <algorithm>

#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/home/home.h"
#include "common/process/window.h"
#include "engines/registry.h"
#include "extract/initial_load.h"
#include "extract/journal.h"
#include "extract/pulse.h"
#include "extract/snapshot_server.h"
#include "extract/statement_check.h"

namespace trailspan {
namespace {

// The parameters may have come to ask for them since the extract was registered.
void log_old_values(const SourceOptions& options) {
  const auto wants_them = [](const mapping::Rule& rule) { return rule.old_values.are_wanted(); };
  if (std::ranges::none_of(options.tables.included, wants_them)) return;
  engine_for(options.address)
      .open_setup(options.address)
      ->log_tables(options.capture, options.tables,
                   [](const std::string& line) { log::info(log::Event::capture, line); });
}

}  // namespace

void run_extract(const process::Worker& worker) {
  if (worker.group.is_task) {
    run_initial_load(worker);
    return;
  }
  SourceOptions options{
      .address = home::locate_database(worker.settings.login),
      .capture = CaptureName::of(worker.group.name.text(), worker.catalog.home_id()),
      .tables = worker.settings.tables};
  engine_for(options.address).check(options.tables);
  std::optional<trail::Reader> replayed;
  process::Outputs outputs{worker};
  open_in_step(worker, outputs, replayed);
  options.start = outputs.durable().source();
  const auto source = engine_for(options.address).open_source(options);
  log_old_values(options);
  for (const params::Output& output : worker.settings.outputs)
    check_statements(options.address, output.tables);

  std::optional<Journal> journal;
  if (worker.settings.outputs.size() > 1) journal.emplace(worker, outputs);
  process::Window window{worker};
  process::WindowedSink windowed{window, outputs, options.start};
  SnapshotServer snapshots{*source, options, windowed};
  Pulse pulse{worker, *source, snapshots};
  pulse.tend();
  worker.running();

  while (!stop_requested()) {
    const Source::Flow flow = source->read(pulse);
    const bool has_answered = snapshots.tend();
    if (journal) journal->pass_on();
    if (outputs.has_unsynced_commit()) {
      outputs.sync();
      // The source has passed on more than the trails hold.
      if (windowed.is_closed()) return;
      source->acknowledge(outputs.durable());
      windowed.synced();
    }
    outputs.show_open_part();
    const std::vector<UpstreamRequest> requests = outputs.take_requests();
    for (const UpstreamRequest& request : requests) snapshots.serve(request);
    pulse.tend();
    if (window.needs_proof_of_end()) source->mark(Marker{});
    if (flow == Source::Flow::more || has_answered || !requests.empty() ||
        outputs.has_unsynced_commit())
      continue;
    worker.idle(outputs.descriptors({source->descriptor(), snapshots.descriptor()}));
  }
}

}  // namespace trailspan
