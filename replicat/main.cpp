#include "replicat/replicat.h"
#include "replicat/undo.h"

int main(int argc, char** argv) {
  using namespace trailspan;
  if (std::string_view{argv[argc - 1]} == "--undo") {
    return run_program({"replicat", "", {{"undo", nullptr, "used by the manager for UNDO"}}},
                       {argv, argv + argc}, replicat::serve_undo);
  }
  replicat::Replicat replicat;
  return process::run_worker({"replicat",
                              "Applies a trail to a database. The manager starts it.",
                              {{"accept-gap", nullptr, "pass the unlogged change that stopped it"},
                               {"skip-transaction", nullptr, "discard the first transaction"}}},
                             GroupKind::replicat, {argv, argv + argc},
                             [&](const process::Worker& worker) { replicat.run_session(worker); });
}
