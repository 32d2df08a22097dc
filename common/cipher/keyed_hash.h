// HMAC-SHA-256: equal texts give equal hashes, and without the key nobody can try out guesses.
#pragma once

#include <string>
#include <string_view>

namespace trailspan::cipher {

// 32 bytes.
std::string keyed_hash(std::string_view key, std::string_view text);

}  // namespace trailspan::cipher
