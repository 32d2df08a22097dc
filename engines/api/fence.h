// Keeps a database's own application from writing to some tables, while replicats still can.
#pragma once

#include "common/base/time.h"
#include "common/mapping/rules.h"

namespace trailspan {

// Each call can be repeated, by any process, and what it does survives a crash.
class Fence {
 public:
  virtual ~Fence() = default;

  // Does the slow part. A new fence is open.
  virtual void build(const mapping::Rules& tables) = 0;
  // Returns once the last transaction that could write has ended.
  virtual void close(Instant deadline) = 0;
  virtual void open() = 0;
  // Opens it, and leaves nothing of it. False if there was none.
  virtual bool remove() = 0;
};

}  // namespace trailspan
