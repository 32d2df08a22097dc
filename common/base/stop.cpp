#include "common/base/stop.h"

#include <atomic>
#include <csignal>

#include "common/base/descriptor.h"
#include "common/base/error.h"

namespace trailspan {
namespace {

std::atomic<bool> requested{false};

const Wakeup& wakeup() {
  static const Wakeup instance;
  return instance;
}

void request_stop(int /*signal*/) {
  requested = true;
  wakeup().raise();
}

}  // namespace

void stop_on_signals() {
  wakeup();  // a handler must not be the one to construct it
  ENSURE(std::signal(SIGTERM, request_stop) != SIG_ERR);
  ENSURE(std::signal(SIGINT, request_stop) != SIG_ERR);
}

bool stop_requested() { return requested.load(std::memory_order_relaxed); }

int stop_descriptor() { return wakeup().descriptor(); }

}  // namespace trailspan
