// What a LOAD or a VERIFY needs of the replicat that runs it.
#pragma once

#include <functional>

#include "common/process/worker.h"
#include "common/trail/reader.h"
#include "replicat/applier.h"

namespace trailspan::replicat {

struct Session {
  const process::Worker& worker;
  Target& target;
  Router& router;
  Applier& applier;
  trail::Reader& reader;
  // Durably, and only between two source transactions.
  std::function<void()> commit;
};

}  // namespace trailspan::replicat
