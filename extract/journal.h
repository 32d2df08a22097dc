// Keeps the several trails of one extract in step.
//
// They cannot be synced as one, and a source cannot always say again just what it said before a
// crash. So its records go to a private trail first, and from there to the others.
//
// Invariant: no output is ahead of the journal, and the journal holds all that any of them lacks.
// After a crash: open_in_step() brings the outputs level, and the journal is then not needed.
#pragma once

#include "common/process/outputs.h"
#include "common/trail/local_store.h"
#include "common/trail/reader.h"

namespace trailspan {

// Opens an extract's outputs, however many it has.
void open_in_step(const process::Worker& worker, process::Outputs& outputs);

class Journal final : public RecordSink {
 public:
  // The outputs are open and level.
  Journal(const process::Worker& worker, process::Outputs& outputs);

  void write(const Record& record) override { writer_.write(record); }
  // Writes every whole transaction to the outputs. They must be synced before the next call.
  void pass_on();

 private:
  trail::Name name_;
  process::Outputs& outputs_;
  trail::LocalStore store_{disk(), name_};
  trail::Writer writer_;
  trail::Reader reader_{disk(), name_, writer_.durable().trail()};
  trail::FileNumber oldest_ = 0;
};

}  // namespace trailspan
