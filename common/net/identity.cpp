#include "common/net/identity.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509.h>

#include <array>

#include "common/base/bytes.h"
#include "common/base/error.h"

namespace trailspan::net {
namespace {

using Hash = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

std::string hex(const Hash& hash) {
  return to_hex({reinterpret_cast<const char*>(hash.data()), hash.size()});
}

std::string fingerprint_of(const X509* certificate) {
  Hash hash{};
  ENSURE(certificate != nullptr &&
         X509_pubkey_digest(certificate, EVP_sha256(), hash.data(), nullptr) == 1);
  return hex(hash);
}

// Any certificate passes the handshake. Both sides then check the key before they say anything.
int accept_certificate(X509_STORE_CTX* /*chain*/, void* /*argument*/) { return 1; }

}  // namespace

Identity::Identity(std::string_view private_key)
    : key_{EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, unsigned_data(private_key),
                                        private_key.size()),
           EVP_PKEY_free},
      certificate_{X509_new(), X509_free} {
  X509* const certificate = certificate_.get();
  ENSURE(key_ && certificate != nullptr);
  ENSURE(X509_gmtime_adj(X509_getm_notBefore(certificate), 0) != nullptr);
  ENSURE(X509_gmtime_adj(X509_getm_notAfter(certificate), 0) != nullptr);
  ENSURE(X509_set_pubkey(certificate, key_.get()) == 1);
  ENSURE(X509_sign(certificate, key_.get(), nullptr) > 0);
}

std::string Identity::fingerprint() const { return fingerprint_of(certificate_.get()); }

void Identity::configure(ssl_ctx_st* context) const {
  ENSURE(SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1);
  // The quickest of the three that TLS 1.3 has comes first.
  ENSURE(SSL_CTX_set_ciphersuites(
             context,
             "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") == 1);
  ENSURE(SSL_CTX_use_certificate(context, certificate_.get()) == 1);
  ENSURE(SSL_CTX_use_PrivateKey(context, key_.get()) == 1);
  ENSURE(SSL_CTX_set_num_tickets(context, 0) == 1);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_cert_verify_callback(context, accept_certificate, nullptr);
}

std::string peer_fingerprint(const ssl_st* connection) {
  return fingerprint_of(SSL_get0_peer_certificate(connection));
}

std::string digest(std::string_view bytes) {
  Hash hash{};
  SHA256(unsigned_data(bytes), bytes.size(), hash.data());
  return hex(hash);
}

}  // namespace trailspan::net
