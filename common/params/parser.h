#pragma once

#include <string>
#include <string_view>

#include "common/params/parameters.h"
#include "common/params/settings.h"

namespace trailspan::params {

Role role_of(GroupKind kind);

// Reads a whole file. A mistake throws an Error that starts with file:line:column.
Settings parse(std::string_view text, const std::string& file, Role role);

}  // namespace trailspan::params
