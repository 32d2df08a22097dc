// Finds and resolves the conflicts of a batch, before any of it is written.
//
// Invariant: every row that is decided on is locked until the commit, so no local write can slip in
// between. A row that is not there cannot be locked; if it appears, the batch is tried again.
// What comes out is plain changes that fit the target, and so they are still written in sets.
#pragma once

#include "replicat/attempts.h"

namespace trailspan::replicat {

class ConflictResolver {
 public:
  ConflictResolver(Target& target, Attempts& attempts, process::Statistics& statistics,
                   Discards* discards)
      : target_{target}, attempts_{attempts}, statistics_{statistics}, discards_{discards} {}

  void begin(const Begin& begin) {
    // A transaction of Answers names none.
    if (!begin.site.empty() && begin.site != source_site_) source_site_ = begin.site;
  }
  void resolve(Batch& batch);
  // For a change that the target has rejected. Throws Yielded if its row has appeared since it was
  // resolved.
  void check_race(const PendingChange& change);

 private:
  class Run;

  const std::string& own_site();

  Target& target_;
  Attempts& attempts_;
  process::Statistics& statistics_;
  Discards* discards_;
  std::string source_site_;
  std::optional<std::string> own_site_;
};

}  // namespace trailspan::replicat
