// Holds the events of one transaction until its outcome is known. Past a few megabytes they go to
// a file that has no name, and so does not outlive the process.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/base/files.h"
#include "engines/mysql/events.h"

namespace trailspan::mysql {

class Spool {
 public:
  explicit Spool(const Path& folder) : folder_{&folder} {}

  void append(const Event& event);
  [[nodiscard]] std::uint64_t size() const { return spilled_ + tail_.size(); }
  // Back to an earlier size.
  void cut(std::uint64_t size);
  // Each in turn, with only its type and body. It lasts until the next call.
  std::optional<Event> next();

 private:
  std::string_view read(std::size_t size);

  const Path* folder_;
  std::unique_ptr<File> file_;
  std::uint64_t spilled_ = 0;
  std::string tail_;
  std::uint64_t read_ = 0;
  std::string buffer_;
};

}  // namespace trailspan::mysql
