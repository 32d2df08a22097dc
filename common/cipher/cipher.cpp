#include "common/cipher/cipher.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace trailspan::cipher {
namespace {

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

Cipher::Cipher(std::string_view key) : context_{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free} {
  ENSURE(key.size() == kKeySize);
  ENSURE(EVP_CipherInit_ex(context_.get(), EVP_aes_256_gcm(), nullptr, unsigned_data(key), nullptr,
                           1) == 1);
}

void Cipher::encrypt(std::string_view nonce, std::string_view context, std::string_view plain,
                     std::string& out) {
  const std::size_t start = out.size();
  out.resize(start + plain.size() + kTagSize);
  ENSURE(transform(true, nonce, context, plain, &out[start], &out[start + plain.size()]));
}

bool Cipher::decrypt(std::string_view nonce, std::string_view context, std::string_view sealed,
                     std::string& plain) {
  if (sealed.size() < kTagSize) return false;
  plain.resize(sealed.size() - kTagSize);
  std::string tag{sealed.substr(plain.size())};
  return transform(false, nonce, context, sealed.substr(0, plain.size()), plain.data(), tag.data());
}

// Encrypting writes the tag, and decrypting checks it.
bool Cipher::transform(bool encrypts, std::string_view nonce, std::string_view context,
                       std::string_view in, char* out, char* tag) {
  ENSURE(nonce.size() == kNonceSize);
  EVP_CIPHER_CTX* const state = context_.get();
  auto* const bytes = reinterpret_cast<unsigned char*>(out);
  int size = 0;
  const auto feed = [&](unsigned char* to, std::string_view from) {
    return from.empty() || EVP_CipherUpdate(state, to, &size, unsigned_data(from),
                                            static_cast<int>(from.size())) == 1;
  };
  return EVP_CipherInit_ex(state, nullptr, nullptr, nullptr, unsigned_data(nonce),
                           encrypts ? 1 : 0) == 1 &&
         feed(nullptr, context) && feed(bytes, in) &&
         (encrypts || EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_GCM_SET_TAG, kTagSize, tag) == 1) &&
         EVP_CipherFinal_ex(state, bytes + in.size(), &size) == 1 &&
         (!encrypts || EVP_CIPHER_CTX_ctrl(state, EVP_CTRL_GCM_GET_TAG, kTagSize, tag) == 1);
}

std::string derive_key(std::string_view key, std::string_view salt) {
  std::string derived(kKeySize, '\0');
  ENSURE(HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), unsigned_data(salt),
              salt.size(), reinterpret_cast<unsigned char*>(derived.data()), nullptr) != nullptr);
  return derived;
}

std::string seal(std::string_view key, std::string_view plain) {
  const std::string nonce = random_bytes(kNonceSize);
  std::string sealed = nonce;
  Cipher{key}.encrypt(nonce, {}, plain, sealed);
  return sealed;
}

std::optional<std::string> unseal(std::string_view key, std::string_view sealed) {
  std::string plain;
  if (sealed.size() < kNonceSize ||
      !Cipher{key}.decrypt(sealed.substr(0, kNonceSize), {}, sealed.substr(kNonceSize), plain))
    return std::nullopt;
  return plain;
}

}  // namespace trailspan::cipher
