#include "replicat/replicat.h"

int main(int argc, char** argv) {
  using namespace trailspan;
  replicat::Replicat replicat;
  return process::run_worker(
      {"replicat",
       "Applies a trail to a database. The manager starts it.",
       {{"accept-gap", nullptr, "pass the unlogged change that stopped it"}}},
      GroupKind::replicat, {argv, argv + argc},
      [&](const process::Worker& worker) { replicat.run_session(worker); });
}
