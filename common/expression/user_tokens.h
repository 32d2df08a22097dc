// What TOKENS stores with a change: for each token its name and its text, as two blobs.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/bytes.h"

namespace trailspan::expression {

struct UserToken {
  std::string_view name;
  std::string_view text;

  void encode(ByteWriter out) const { out.blob(name).blob(text); }
};

inline std::vector<UserToken> decode_tokens(std::string_view bytes) {
  std::vector<UserToken> tokens;
  for (ByteReader in{bytes, "a change's tokens"}; !in.empty();)
    tokens.push_back({in.blob(), in.blob()});
  return tokens;
}

}  // namespace trailspan::expression
