#include "extract/extract.h"

int main(int argc, char** argv) {
  using namespace trailspan;
  return process::run_worker(
      {"extract", "Captures a database's changes into a trail. The manager starts it.", {}},
      GroupKind::extract, {argv, argv + argc}, run_extract);
}
