// Authenticated encryption: AES-256-GCM.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct evp_cipher_ctx_st;

namespace trailspan::cipher {

inline constexpr std::size_t kKeySize = 32;

inline constexpr std::size_t kNonceSize = 12;
inline constexpr std::size_t kTagSize = 16;

// One key, ready for many texts. No two of them may have the same nonce.
class Cipher {
 public:
  explicit Cipher(std::string_view key);

  // Appends the ciphertext and a tag, which also vouches for `context`.
  void encrypt(std::string_view nonce, std::string_view context, std::string_view plain,
               std::string& out);
  // Replaces `plain`. False if the key, nonce or context is another, or the bytes were changed.
  bool decrypt(std::string_view nonce, std::string_view context, std::string_view sealed,
               std::string& plain);

 private:
  bool transform(bool encrypts, std::string_view nonce, std::string_view context,
                 std::string_view in, char* out, char* tag);

  std::shared_ptr<evp_cipher_ctx_st> context_;
};

// With a random nonce.
std::string seal(std::string_view key, std::string_view plain);
// Nothing if the key is another, or the bytes were changed.
std::optional<std::string> unseal(std::string_view key, std::string_view sealed);

}  // namespace trailspan::cipher
