#include "extract/initial_load.h"

#include <fmt/core.h>

#include "common/base/log.h"
#include "common/base/stop.h"
#include "common/home/home.h"
#include "common/process/outputs.h"
#include "engines/registry.h"
#include "extract/answer_writer.h"

namespace trailspan {
namespace {

// Any load may follow one that broke off, and then takes its place at the target.
constexpr trail::ProducerId kAnyLoad{0};

}  // namespace

void run_initial_load(const process::Worker& worker) {
  const SourcePosition sending{"sending"};
  const DatabaseAddress database = home::locate_database(worker.settings.login);
  const Wakeup ready;
  snapshot::Reader reader{
      engine_for(database).open_snapshot(database, worker.settings.tables, Snapshot::Anchor::log),
      ready};
  if (reader.tables().empty()) {
    throw Error{
        {.failed = fmt::format("{} has no table that a TABLE statement names", database.text()),
         .remedy = "Correct the parameter file."}};
  }
  process::Outputs output{worker};
  output.open(kAnyLoad, sending);
  AnswerWriter answers{output};
  answers.announce(reader, kUnasked);
  answers.commit(sending);
  for (const ListedTable& each : reader.tables())
    reader.ask({Question::Kind::rows, each.table.name});
  log::info(log::Event::load,
            fmt::format("Sending {}{}.", counted(reader.tables().size(), "table"),
                        reader.csn().empty() ? "" : " as of CSN " + reader.csn()));
  worker.running();

  while (!reader.is_idle()) {
    throw_if_stop_requested();
    ready.clear();
    const std::optional<Answer::Kind> last = answers.drain(reader);
    answers.commit(sending);
    if (output.has_unsynced_commit()) output.sync();
    if (last == Answer::Kind::lost)
      throw Error{Recovery::retry, {.failed = "the snapshot was lost, so the load starts again"}};
    output.take_requests();
    // The reader's last step raises nothing.
    if (!last) wait_readable(ready.descriptor(), 10ms);
  }
  answers.write({Answer::Kind::closed, reader.id()});
  answers.commit(protocol::kLoadIsSent);
  output.sync();
}

}  // namespace trailspan
