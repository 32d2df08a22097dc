#include "common/cipher/cipher.h"

#include <openssl/evp.h>

#include <memory>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace trailspan::cipher {
namespace {

// Sealed bytes are the nonce, the ciphertext and the tag.
constexpr std::size_t kNonceSize = 12;
constexpr std::size_t kTagSize = 16;

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

// Works on `text` in place. Encrypting writes the tag, and decrypting checks it.
bool transform(bool encrypts, std::string_view key, std::string_view nonce, std::string& text,
               std::string& tag) {
  ENSURE(key.size() == kKeySize);
  const std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> owned{EVP_CIPHER_CTX_new(),
                                                                              EVP_CIPHER_CTX_free};
  EVP_CIPHER_CTX* const context = owned.get();
  auto* const bytes = reinterpret_cast<unsigned char*>(text.data());
  int size = 0;
  return EVP_CipherInit(context, EVP_aes_256_gcm(), unsigned_data(key), unsigned_data(nonce),
                        encrypts ? 1 : 0) == 1 &&
         EVP_CipherUpdate(context, bytes, &size, bytes, static_cast<int>(text.size())) == 1 &&
         (encrypts ||
          EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, kTagSize, tag.data()) == 1) &&
         EVP_CipherFinal(context, bytes + size, &size) == 1 &&
         (!encrypts ||
          EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_GET_TAG, kTagSize, tag.data()) == 1);
}

}  // namespace

std::string seal(std::string_view key, std::string_view plain) {
  const std::string nonce = random_bytes(kNonceSize);
  std::string text{plain};
  std::string tag(kTagSize, '\0');
  ENSURE(transform(true, key, nonce, text, tag));
  return nonce + text + tag;
}

std::optional<std::string> unseal(std::string_view key, std::string_view sealed) {
  if (sealed.size() < kNonceSize + kTagSize) return std::nullopt;
  std::string text{sealed.substr(kNonceSize, sealed.size() - kNonceSize - kTagSize)};
  std::string tag{sealed.substr(sealed.size() - kTagSize)};
  if (!transform(false, key, sealed.substr(0, kNonceSize), text, tag)) return std::nullopt;
  return text;
}

}  // namespace trailspan::cipher
