#include "pump/pump.h"

int main(int argc, char** argv) {
  using namespace trailspan;
  return process::run_worker(
      {"pump", "Sends a trail on to another trail. The manager starts it.", {}}, GroupKind::pump,
      {argv, argv + argc}, run_pump);
}
