// Every keyword that a parameter file may hold, described once.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "common/params/cursor.h"
#include "common/params/settings.h"

namespace trailspan::params {

// Whose file it is. A set of bits, so that a parameter can name all of its users.
enum class Role : std::uint8_t { manager = 1, extract = 2, pump = 4, replicat = 8, globals = 16 };

constexpr Role operator|(Role a, Role b) {
  return static_cast<Role>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr bool includes(Role set, Role role) { return (set | role) == set; }

inline constexpr Role kWriters = Role::extract | Role::pump;
inline constexpr Role kGroups = kWriters | Role::replicat;

struct Parameter {
  std::string_view name;
  Role used_by;
  // Reads what follows the keyword.
  void (*read)(Cursor&, Settings&);
  // For the reference page. Parameters with no help share the entry of the one before them.
  std::string_view syntax{};
  std::string_view help{};
  // If set, the keyword is accepted with this notice of why it changes nothing.
  std::string_view no_effect{};
};

std::span<const Parameter> parameters();

// Keywords of other products that would change data, filtering or security if they were ignored.

std::span<const std::string_view> refused_parameters();

}  // namespace trailspan::params
