// The request to end this process cleanly, which SIGTERM and SIGINT make.
#pragma once

#include <exception>

namespace trailspan {

void stop_on_signals();
[[nodiscard]] bool stop_requested();
// Becomes readable with the request, and stays so.
[[nodiscard]] int stop_descriptor();

// Thrown out of a long wait once a stop is requested. Unfinished work rolls back as after a crash.
class Stopped : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the process is stopping."; }
};

inline void throw_if_stop_requested() {
  if (stop_requested()) throw Stopped{};
}

}  // namespace trailspan
