// Encrypts the payloads of frames. See docs/trail-format.md.
//
// A writer draws a new key for each file that it writes to, and a frame's place is its nonce. So no
// pair is used twice, and a frame that was moved is as unreadable as one that was changed.
#pragma once

#include <optional>
#include <string>

#include "common/cipher/cipher.h"
#include "common/cipher/wallet.h"
#include "common/trail/position.h"

namespace trailspan::trail {

class Encryptor {
 public:
  Encryptor(const cipher::MasterKey& master, TrailId trail);

  // The result lasts until the next call.
  std::string_view encrypt(std::uint8_t kind, std::string_view payload, Location start);

 private:
  std::string label_;  // begins each payload, and says how the key was made
  cipher::Cipher cipher_;
  std::string buffer_;
};

class Decryptor {
 public:
  // The result lasts until the next call; nothing if the payload is not the one that was written
  // there. Throws if the wallet lacks its master key.
  std::optional<std::string_view> decrypt(std::uint8_t kind, std::string_view payload,
                                          Location start, std::optional<TrailId> trail);

 private:
  std::string label_;
  std::optional<cipher::Cipher> cipher_;
  std::string buffer_;
};

}  // namespace trailspan::trail
