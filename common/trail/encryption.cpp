#include "common/trail/encryption.h"

#include "common/base/bytes.h"

namespace trailspan::trail {
namespace {

constexpr std::size_t kSaltSize = 12;
constexpr std::size_t kLabelSize = sizeof(cipher::KeyId) + sizeof(TrailId) + kSaltSize;

std::string new_label(cipher::KeyId master, TrailId trail) {
  std::string label;
  ByteWriter{label}.fixed(master).fixed(trail).raw(random_bytes(kSaltSize));
  return label;
}

std::string nonce_of(Location start) {
  std::string nonce;
  ByteWriter{nonce}.fixed(start.file).fixed(start.offset);
  return nonce;
}

std::string context_of(std::uint8_t kind) { return {static_cast<char>(kind)}; }

}  // namespace

Encryptor::Encryptor(const cipher::MasterKey& master, TrailId trail)
    : label_{new_label(master.id, trail)}, cipher_{cipher::derive_key(master.secret, label_)} {}

std::string_view Encryptor::encrypt(std::uint8_t kind, std::string_view payload, Location start) {
  recycle(buffer_);
  buffer_ += label_;
  cipher_.encrypt(nonce_of(start), context_of(kind), payload, buffer_);
  return buffer_;
}

std::optional<std::string_view> Decryptor::decrypt(std::uint8_t kind, std::string_view payload,
                                                   Location start, std::optional<TrailId> trail) {
  if (payload.size() < kLabelSize) return std::nullopt;
  if (const std::string_view label = payload.substr(0, kLabelSize); label != label_) {
    ByteReader in{label, "an encrypted frame"};
    const auto master = in.fixed<cipher::KeyId>();
    if (const auto written_for = in.fixed<TrailId>(); trail && written_for != *trail)
      return std::nullopt;
    cipher_.emplace(cipher::derive_key(cipher::find_master_key(master).secret, label));
    label_ = label;
  }
  recycle(buffer_);
  if (!cipher_->decrypt(nonce_of(start), context_of(kind), payload.substr(kLabelSize), buffer_))
    return std::nullopt;
  return buffer_;
}

}  // namespace trailspan::trail
