#include "common/base/descriptor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "common/base/error.h"

namespace trailspan {
namespace {

bool wait_for(short events, std::span<const int> descriptors, Duration timeout) {
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int number : descriptors) watched.push_back({number, events, 0});
  timeout = std::max(timeout, Duration::zero());
  const timespec limit{.tv_sec = timeout / 1s, .tv_nsec = timeout % 1s / 1ns};
  return ppoll(watched.data(), watched.size(), &limit, nullptr) > 0;
}

}  // namespace

Descriptor::Descriptor(int number, std::string_view failed) : number_{number} {
  if (number >= 0) return;
  const int code = errno;
  throw Error{Recovery::restart,
              {.failed = std::string{failed},
               .cause = system_message(code),
               .remedy = "Check this user's permissions and limits."}};
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Wakeup::Wakeup() : event_{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot create an event"} {}

void Wakeup::raise() const noexcept { eventfd_write(event_.get(), 1); }

void Wakeup::clear() const noexcept {
  eventfd_t count = 0;
  eventfd_read(event_.get(), &count);
}

bool wait_readable(std::span<const int> descriptors, Duration timeout) {
  return wait_for(POLLIN, descriptors, timeout);
}

bool wait_readable(int descriptor, Duration timeout) {
  return wait_for(POLLIN, {&descriptor, 1}, timeout);
}

bool wait_readable_or_writable(int descriptor, Duration timeout) {
  return wait_for(POLLIN | POLLOUT, {&descriptor, 1}, timeout);
}

}  // namespace trailspan
