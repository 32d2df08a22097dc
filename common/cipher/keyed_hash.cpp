#include "common/cipher/keyed_hash.h"

#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "common/base/error.h"

namespace trailspan::cipher {

std::string keyed_hash(std::string_view key, std::string_view text) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  ENSURE(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
              reinterpret_cast<const unsigned char*>(text.data()), text.size(),
              reinterpret_cast<unsigned char*>(hash.data()), nullptr) != nullptr);
  return hash;
}

}  // namespace trailspan::cipher
