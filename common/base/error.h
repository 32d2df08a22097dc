// Failures that an operator reads: what failed, why, and what to do about it.
#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace trailspan {

enum class Recovery : std::uint8_t {
  retry,           // passes by itself: the process starts over from its last durable position
  restart,         // this process cannot be trusted any more, but a new one can
  needs_operator,  // a restart would only fail in the same way
};

struct Explanation {
  std::string failed{};
  std::string cause{};
  std::string remedy{};
};

class Error : public std::exception {
 public:
  Error(Recovery recovery, Explanation explanation);
  // Most failures need an operator.
  explicit Error(Explanation explanation);

  [[nodiscard]] const char* what() const noexcept override { return message_.c_str(); }
  [[nodiscard]] Recovery recovery() const { return recovery_; }
  [[nodiscard]] const Explanation& explanation() const { return explanation_; }

  // Puts a place, such as "ext.prm:3:1", in front of the message.
  void add_context(std::string_view place);

 private:
  Recovery recovery_;
  Explanation explanation_;
  std::string message_;
};

// The system's words for an errno value.
std::string system_message(int code);

[[noreturn]] void broken_invariant(const char* condition, const char* file, int line);

}  // namespace trailspan

// For our own invariants, never for input. It stays on in release builds.
#define ENSURE(condition) \
  ((condition) ? void() : ::trailspan::broken_invariant(#condition, __FILE__, __LINE__))
