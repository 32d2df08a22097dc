// Owns file descriptors, and waits on them.
#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "common/base/time.h"

namespace trailspan {

class Descriptor {
 public:
  Descriptor() = default;
  // Takes the result of a system call. For -1 it throws, with `failed` and errno.
  Descriptor(int number, std::string_view failed);
  Descriptor(Descriptor&& other) noexcept : number_{other.release()} {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// Lets one thread, or a signal handler, wake another that waits on descriptors.
class Wakeup {
 public:
  Wakeup();
  void raise() const noexcept;
  void clear() const noexcept;
  [[nodiscard]] int descriptor() const { return event_.get(); }

 private:
  Descriptor event_;
};

// False if the time passed first, or a signal came. Negative descriptors are left out.
bool wait_readable(std::span<const int> descriptors, Duration timeout);
bool wait_readable(int descriptor, Duration timeout);
bool wait_readable_or_writable(int descriptor, Duration timeout);

}  // namespace trailspan
