#include "extract/extract.h"

#include "common/base/stop.h"
#include "common/home/home.h"
#include "common/process/output.h"
#include "engines/registry.h"

namespace trailspan {

void run_extract(const process::Worker& worker) {
  const DatabaseAddress database = home::locate_database(worker.settings.login);
  const auto outlet = process::open_outlet(worker);
  process::Output output{worker, outlet->store(), trail::ProducerId{worker.group.id},
                         worker.group.start};
  const auto source = engine_for(database).open_source(
      {.address = database,
       .capture = CaptureName::of(worker.group.name.text(), worker.catalog.home_id()),
       .tables = worker.settings.tables,
       .start = output.durable().source()});
  worker.running();

  while (!stop_requested()) {
    const Source::Flow flow = source->read(output);
    if (output.has_unsynced_commit()) source->acknowledge(output.sync());
    for (const UpstreamRequest& request : outlet->take_requests()) source->serve(request);
    if (flow == Source::Flow::idle) worker.idle(source->descriptor(), outlet->descriptor());
  }
}

}  // namespace trailspan
