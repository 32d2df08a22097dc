// What a command line asks reverse to do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/command_line.h"
#include "undo/reversal.h"

namespace trailspan::reverse {

struct Request {
  std::vector<std::string> input{};  // a trail, or files of one
  trail::Name output{};
  std::uint64_t file_size = 0;
  undo::Selection selection{};
};

Program describe_program();
// Throws if the command line is wrong.
Request read_request(const Arguments& arguments);

}  // namespace trailspan::reverse
