// A home's key. Homes know each other by the key's fingerprint, so no certificate authority is
// involved and the certificate itself is only a wrapper that TLS requires.
#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;
struct ssl_ctx_st;
struct ssl_st;
struct x509_st;

namespace trailspan::net {

class Identity {
 public:
  // `private_key` is 32 random bytes.
  explicit Identity(std::string_view private_key);

  [[nodiscard]] std::string fingerprint() const;
  // Sets up TLS 1.3 with this key, and with a demand for the other side's.
  void configure(ssl_ctx_st* context) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
  std::shared_ptr<x509_st> certificate_;
};

// Of the key that the other side proved to hold in the handshake.
std::string peer_fingerprint(const ssl_st* connection);

// SHA-256, in hexadecimal.
std::string digest(std::string_view bytes);

}  // namespace trailspan::net
