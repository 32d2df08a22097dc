#pragma once

#include <optional>

#include "common/process/worker.h"
#include "engines/api/target.h"
#include "replicat/delivery.h"

namespace trailspan::replicat {

// What lasts from one session with the target to the next.
class Replicat {
 public:
  void run_session(const process::Worker& worker);

 private:
  std::optional<Claim> first_claim_;
  Exemptions exemptions_;
  std::optional<DiscardFile> discards_;
};

}  // namespace trailspan::replicat
