// Starts our other programs, and watches processes whether or not we started them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/descriptor.h"
#include "common/net/channel.h"

namespace trailspan::process {

// Stays bound to one process, even if its id is given to another.
class Process {
 public:
  // Nothing if it is gone.
  static std::optional<Process> find(pid_t id);

  [[nodiscard]] pid_t id() const { return id_; }
  // Turns readable when the process ends.
  [[nodiscard]] int descriptor() const { return handle_.get(); }
  [[nodiscard]] bool wait_for_end(Duration timeout) const;
  void signal(int number) const;
  // Once it has ended: how, as in "was killed by signal 9". Frees what the kernel kept of a child.
  [[nodiscard]] std::string reap() const;

 private:
  Process(pid_t id, Descriptor handle) : id_{id}, handle_{std::move(handle)} {}

  pid_t id_;
  Descriptor handle_;
};

enum class Attachment : std::uint8_t {
  detached,  // outlives us and our terminal
  attached,  // shares our standard error, and ends with Ctrl-C
};

// Runs the program of that name that lies beside this one, in this home. `input` becomes its
// standard input, and it inherits no other descriptor.
Process spawn(const std::string& program, std::vector<std::string> arguments,
              Attachment attachment = Attachment::detached, int input = -1);

// One that is talked to over its standard input.
struct Partner {
  Process process;
  net::Channel channel;
};

// No wait for it times out: its work sets its own limits, and its death closes the socket.
Partner spawn_partner(const std::string& program, const std::string& mode, Attachment attachment);
// The partner's end.
net::Channel channel_to_parent(std::string name);

inline constexpr Duration kNoTimeout = 24h * 365;

}  // namespace trailspan::process
