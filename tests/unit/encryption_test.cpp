#include "common/trail/frame.h"
#include "tests/support/checks.h"
#include "tests/support/system.h"

namespace trailspan::test {
namespace {

// The wallet is that of the current folder.
struct Wallet {
  Wallet() { current_path(folder.path()); }
  ~Wallet() {
    std::error_code ignored;
    current_path(before, ignored);
  }
  Wallet(const Wallet&) = delete;
  Wallet& operator=(const Wallet&) = delete;

  Path before = std::filesystem::current_path();
  TemporaryFolder folder;
};

TEST_CASE_METHOD(Wallet,
                 "an encrypted frame cannot be changed, moved or passed off as another kind") {
  const trail::TrailId id{7};
  const trail::Location place{3, 900};
  const cipher::MasterKey key = cipher::add_master_key();
  const std::string sealed{trail::Encryptor{key, id}.encrypt(4, "a row", place)};
  CHECK(sealed != trail::Encryptor{key, id}.encrypt(4, "a row", place));

  trail::Decryptor decryptor;
  CHECK_FALSE(decryptor.decrypt(4, sealed, place, trail::TrailId{8}));
  CHECK(decryptor.decrypt(4, sealed, place, id) == "a row");
  CHECK_FALSE(decryptor.decrypt(3, sealed, place, id));
  CHECK_FALSE(decryptor.decrypt(4, sealed, {3, 901}, id));
  CHECK_FALSE(decryptor.decrypt(4, sealed, {4, 900}, id));
  for (std::size_t i = sizeof(cipher::KeyId); i < sealed.size(); ++i) {
    std::string changed = sealed;
    changed[i] ^= 1;
    CHECK_FALSE(decryptor.decrypt(4, changed, place, id));
    CHECK_FALSE(decryptor.decrypt(4, sealed.substr(0, i), place, id));
  }

  const Path file = folder.path() / "dirwlt" / (to_text(key.id) + ".key");
  write_text(file, read_text(file).replace(20, 4, "oops"));
  CHECK_THROWS_WITH(trail::Decryptor{}.decrypt(4, sealed, place, id),
                    Contains(file.filename()) && Contains("checksum"));
}

}  // namespace
}  // namespace trailspan::test
