#include "extract/extract.h"

#include "common/base/stop.h"
#include "common/home/home.h"
#include "common/mapping/selector.h"
#include "common/process/output.h"
#include "engines/registry.h"
#include "extract/initial_load.h"
#include "extract/snapshot_server.h"
#include "extract/statement_check.h"

namespace trailspan {

void run_extract(const process::Worker& worker) {
  if (worker.group.is_task) {
    run_initial_load(worker);
    return;
  }
  const DatabaseAddress database = home::locate_database(worker.settings.login);
  const auto outlet = process::open_outlet(worker);
  process::Output output{worker, outlet->store(), trail::ProducerId{worker.group.id},
                         worker.group.start};
  const auto source = engine_for(database).open_source(
      {.address = database,
       .capture = CaptureName::of(worker.group.name.text(), worker.catalog.home_id()),
       .tables = worker.settings.tables,
       .start = output.durable().source()});
  check_statements(database, worker.settings.tables);
  mapping::Selector selector{worker.settings.tables, output};
  SnapshotServer snapshots{*source, selector, output.durable().source()};
  worker.running();

  while (!stop_requested()) {
    const Source::Flow flow = source->read(snapshots);
    const bool has_answered = snapshots.tend();
    if (output.has_unsynced_commit()) source->acknowledge(output.sync());
    const std::vector<UpstreamRequest> requests = outlet->take_requests();
    for (const UpstreamRequest& request : requests) snapshots.serve(selector.for_source(request));
    if (flow == Source::Flow::more || has_answered || !requests.empty()) continue;
    worker.idle({source->descriptor(), outlet->descriptor(), snapshots.descriptor()});
  }
}

}  // namespace trailspan
