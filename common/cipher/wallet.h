// The master keys of the home that is the current folder.
//
// Each is a file of its own, and is never changed. So wallets are joined by copying files, and a
// trail stays readable for as long as the keys that wrote it are kept.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/time.h"

namespace trailspan::cipher {

inline constexpr const char* kWallet = "dirwlt";

enum class KeyId : std::uint32_t {};

struct MasterKey {
  KeyId id{};
  Timestamp created{};
  std::string secret{};
};

std::string to_text(KeyId id);

// False if it was there already.
bool create_wallet();
MasterKey add_master_key();
// The oldest first.
std::vector<MasterKey> master_keys();
// Each throws if there is none.
MasterKey newest_master_key();
MasterKey find_master_key(KeyId id);

}  // namespace trailspan::cipher
