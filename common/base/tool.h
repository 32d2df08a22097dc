// Runs another maker's program, such as a database's dump tool.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/descriptor.h"
#include "common/base/files.h"

namespace trailspan {

// A file for a tool to read or write, which leaves nothing behind. Unlike a pipe it never fills.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {});

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] Path path() const;
  [[nodiscard]] std::string contents() const;

 private:
  Descriptor file_;
};

struct ToolCall {
  std::vector<std::string> arguments{};  // the first is looked for on PATH; no shell reads them
  std::string_view input{};
  std::vector<std::string> environment{};  // NAME=value, in front of ours
};

// Returns its standard output. If it fails, this throws with its standard error.
std::string run_tool(ToolCall call);

// As exec() takes them. They point into `strings`.
std::vector<char*> null_terminated(std::vector<std::string>& strings);

}  // namespace trailspan
