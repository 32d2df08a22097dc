// Keeps the several trails of one extract in step.
//
// They cannot be synced as one, and a source cannot always say again just what it said before a
// crash. So what each is to get goes to a private trail first, and from there to them.
//
// Invariant: no output is ahead of the journal, and the journal holds all that any of them lacks.
// After a crash: open_in_step() brings the outputs level, and the journal is then not needed.
#pragma once

#include "common/process/outputs.h"
#include "common/trail/local_store.h"
#include "common/trail/reader.h"

namespace trailspan {

// Opens an extract's outputs, however many it has. They know a table by its address, so `replayed`
// must outlive them.
void open_in_step(const process::Worker& worker, process::Outputs& outputs,
                  std::optional<trail::Reader>& replayed);

class Journal {
 public:
  // The outputs are open and level. It must outlive every write to them.
  Journal(const process::Worker& worker, process::Outputs& outputs);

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
