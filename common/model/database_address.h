#pragma once

#include <string>

#include "common/base/text.h"

namespace trailspan {

// The URL's scheme picks the engine. A user or password given here overrides the URL's.
struct DatabaseAddress {
  std::string url{};
  std::string user{};
  std::string password{};

  // The only form that may be shown.
  [[nodiscard]] std::string text() const { return without_passwords(url); }
  bool operator==(const DatabaseAddress&) const = default;
};

}  // namespace trailspan
