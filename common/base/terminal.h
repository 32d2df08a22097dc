#pragma once

#include <iosfwd>
#include <string>
#include <string_view>

namespace trailspan {

// Prompts for one line. A terminal does not show it.
std::string read_secret(std::string_view prompt, std::istream& in, std::ostream& out);

}  // namespace trailspan
