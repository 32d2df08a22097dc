#include "common/cipher/wallet.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/cipher/cipher.h"

namespace trailspan::cipher {
namespace {

constexpr std::uint8_t kFormat = 1;
constexpr const char* kSubject = "a master key";

Path file_of(KeyId id) { return Path{kWallet} / (to_text(id) + ".key"); }

std::string encode(const MasterKey& key) {
  std::string bytes;
  ByteWriter out{bytes};
  out.fixed(kFormat).fixed(key.id).fixed(key.created.time_since_epoch().count()).raw(key.secret);
  out.fixed(checksum(bytes));
  return bytes;
}

std::optional<MasterKey> read_key(const Path& path) {
  const std::optional<std::string> bytes = read_file(path, kKilobyte);
  if (!bytes) return std::nullopt;
  try {
    ByteReader in{*bytes, kSubject};
    require_format(in.fixed<std::uint8_t>(), kFormat, kSubject);
    MasterKey key{in.fixed<KeyId>(), Timestamp{Duration{in.fixed<std::int64_t>()}},
                  std::string{in.raw(kKeySize)}};
    if (encode(key) != *bytes) in.malformed("it does not match its checksum");
    return key;
  } catch (Error& error) {
    error.add_context(path.string());
    throw;
  }
}

}  // namespace

std::string to_text(KeyId id) { return fmt::format("{:08x}", static_cast<std::uint32_t>(id)); }

bool create_wallet() {
  std::error_code error;
  const bool created = std::filesystem::create_directory(kWallet, error);
  if (error) throw file_error("create", kWallet, error.value());
  disk().sync_folder(".");
  return created;
}

MasterKey add_master_key() {
  create_wallet();
  MasterKey key{.created = wall_clock(), .secret = random_bytes(kKeySize)};
  do {
    key.id = KeyId{static_cast<std::uint32_t>(random_number())};
  } while (exists(file_of(key.id)));
  write_whole(file_of(key.id), encode(key));
  return key;
}

std::vector<MasterKey> master_keys() {
  std::vector<MasterKey> keys;
  for (const std::string& name : disk().list(kWallet)) {
    if (!name.ends_with(".key")) continue;
    if (auto key = read_key(Path{kWallet} / name)) keys.push_back(std::move(*key));
  }
  std::ranges::sort(keys, {}, &MasterKey::created);
  return keys;
}

MasterKey newest_master_key() {
  if (std::vector<MasterKey> keys = master_keys(); !keys.empty()) return std::move(keys.back());
  throw Error{{.failed = "cannot encrypt the trail",
               .cause = "this home has no master key",
               .remedy = "Run ADD MASTERKEY."}};
}

MasterKey find_master_key(KeyId id) {
  if (auto key = read_key(file_of(id))) return std::move(*key);
  throw Error{{.failed = "cannot decrypt it",
               .cause = fmt::format("this home lacks master key {}", to_text(id)),
               .remedy = fmt::format(
                   "Copy {} from the home that wrote the trail. A tool finds its home by --home.",
                   file_of(id).string())}};
}

}  // namespace trailspan::cipher
