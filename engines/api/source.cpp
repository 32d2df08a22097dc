#include "engines/api/source.h"

#include <fmt/core.h>

#include "common/home/home.h"

namespace trailspan {

CaptureName CaptureName::of(std::string_view group, std::uint64_t home_id) {
  return {fmt::format("trailspan_{}_{:08x}", to_lower(group), static_cast<std::uint32_t>(home_id)),
          home::state_folder()};
}

}  // namespace trailspan
