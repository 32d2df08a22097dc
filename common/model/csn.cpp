#include "common/model/csn.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "common/base/text.h"

namespace trailspan {
namespace {

// Decimal digits keep their order when they are read as hexadecimal ones.
std::optional<std::uint64_t> take_part(std::string_view& csn) {
  const std::string_view part = csn.substr(0, csn.find_first_of("/:"));
  csn.remove_prefix(std::min(csn.size(), part.size() + 1));
  return parse_number(part, 16);
}

}  // namespace

bool is_csn(std::string_view text) {
  do {
    if (!take_part(text)) return false;
  } while (!text.empty());
  return true;
}

bool is_later_csn(std::string_view csn, std::string_view than) {
  while (!csn.empty() && !than.empty()) {
    const auto ours = take_part(csn);
    const auto theirs = take_part(than);
    if (ours != theirs) return ours > theirs;
  }
  return false;
}

}  // namespace trailspan
