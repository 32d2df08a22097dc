// Authenticated encryption: AES-256-GCM with a random nonce.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trailspan::cipher {

inline constexpr std::size_t kKeySize = 32;

std::string seal(std::string_view key, std::string_view plain);
// Nothing if the key is another, or the bytes were changed.
std::optional<std::string> unseal(std::string_view key, std::string_view sealed);

}  // namespace trailspan::cipher
