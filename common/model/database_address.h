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
  [[nodiscard]] std::string scheme() const { return to_lower(url.substr(0, url.find(':'))); }
  [[nodiscard]] std::string after_scheme() const { return url.substr(url.find(':') + 1); }
  [[nodiscard]] std::string with_lower_case_scheme() const {
    return scheme() + ":" + after_scheme();
  }
  // The same database, with no password left in the URL.
  [[nodiscard]] DatabaseAddress with_password_apart() const;

  bool operator==(const DatabaseAddress&) const = default;
};

// Of a part of a URL.
std::string percent_decoded(std::string_view text);

}  // namespace trailspan
