// MySQL's binary JSON, and the partial updates that it logs for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trailspan::mysql {

struct Json {
  enum class Kind : std::uint8_t { scalar, array, object };

  Kind kind = Kind::scalar;
  std::string scalar{};  // as the server prints it
  std::vector<Json> members{};
  std::string key{};  // its own, if it is in an object

  static Json parse(std::string_view bytes);
  void patch(std::string_view diffs);
  // Just as the server prints it.
  [[nodiscard]] std::string text() const;
};

}  // namespace trailspan::mysql
