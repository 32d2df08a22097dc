// A commit sequence number names a transaction: numbers, decimal or hexadecimal, joined by / or :.
#pragma once

#include <string_view>

namespace trailspan {

bool is_csn(std::string_view text);

// Leading zeros and letter case do not matter, since the databases' own tools leave them out.
bool is_later_csn(std::string_view csn, std::string_view than);

}  // namespace trailspan
