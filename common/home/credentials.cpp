#include "common/home/credentials.h"

#include <fmt/core.h>

#include "common/cipher/cipher.h"

namespace trailspan::home {
namespace {

constexpr std::int64_t kFormat = 1;
constexpr const char* kFolder = "dircrd";
constexpr const char* kStore = "dircrd/credentials.db";
constexpr const char* kKey = "dircrd/credentials.key";

Path store_file() {
  std::error_code error;
  std::filesystem::create_directory(kFolder, error);
  if (error) throw file_error("create", kFolder, error.value());
  return kStore;
}

// Only a caller that holds the store's write lock may create it.
std::optional<std::string> read_key(bool may_create) {
  if (auto key = read_file(kKey, cipher::kKeySize); key && key->size() == cipher::kKeySize)
    return key;
  if (!may_create) return std::nullopt;
  std::string key = random_bytes(cipher::kKeySize);
  const auto file = disk().open(kKey, OpenMode::write);
  file->write_at(0, key);
  file->sync();
  disk().sync_folder(kFolder);
  return key;
}

}  // namespace

Credentials::Credentials() : file_{store_file(), SqliteFile::Access::create} {
  if (file_.text("PRAGMA user_version") == "0") {
    file_.run_script(fmt::format(R"(
      BEGIN IMMEDIATE;
      CREATE TABLE IF NOT EXISTS credentials (
        domain TEXT COLLATE NOCASE, alias TEXT COLLATE NOCASE, user TEXT, password BLOB,
        PRIMARY KEY (domain, alias));
      PRAGMA user_version = {};
      COMMIT)",
                                 kFormat));
  }
  require_format(std::stoll(file_.text("PRAGMA user_version")), kFormat, "the credential store");
  file_.run("PRAGMA secure_delete = ON");
}

bool Credentials::exists() { return std::filesystem::exists(kStore); }

void Credentials::remove() { std::filesystem::remove_all(kFolder); }

std::optional<Credential> Credentials::find(const params::Alias& alias) {
  std::optional<Credential> found;
  file_.run("SELECT user, password FROM credentials WHERE domain = ? AND alias = ?",
            {alias.domain, alias.name},
            [&](SqliteRow row) { found = {alias, row.bytes(), row.bytes()}; });
  if (!found) return std::nullopt;
  const auto key = read_key(false);
  if (auto password = key ? cipher::unseal(*key, found->password) : std::nullopt) {
    found->password = std::move(*password);
    return found;
  }
  throw Error{
      {.failed = fmt::format("cannot read the password of alias {}", alias.name),
       .cause = fmt::format("{} is missing, or is not the key that it was stored with", kKey),
       .remedy = "Restore that file, or run ALTER CREDENTIALSTORE REPLACE USER."}};
}

std::vector<Credential> Credentials::list() {
  std::vector<Credential> all;
  file_.run("SELECT alias, domain, user FROM credentials ORDER BY domain, alias", {},
            [&](SqliteRow row) { all.push_back({{row.bytes(), row.bytes()}, row.bytes()}); });
  return all;
}

void Credentials::save(const Credential& credential) {
  const std::string sealed = cipher::seal(key(), credential.password);
  file_.run("INSERT OR REPLACE INTO credentials VALUES (?, ?, ?, ?)",
            {credential.alias.domain, credential.alias.name, credential.user, Blob{sealed}});
}

std::string Credentials::key() {
  file_.run("BEGIN IMMEDIATE");
  std::string key = read_key(true).value();
  file_.run("COMMIT");
  return key;
}

void Credentials::erase(const params::Alias& alias) {
  file_.run("DELETE FROM credentials WHERE domain = ? AND alias = ?", {alias.domain, alias.name});
}

std::string encrypt_password(std::string_view password) {
  return to_hex(cipher::seal(Credentials{}.key(), password));
}

std::string decrypt_password(std::string_view encrypted) {
  const bool is_hex =
      encrypted.size() % 2 == 0 &&
      encrypted.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
  const auto key = is_hex ? read_key(false) : std::nullopt;
  if (auto password = key ? cipher::unseal(*key, from_hex(encrypted)) : std::nullopt)
    return std::move(*password);
  throw Error{
      {.failed = "cannot decrypt a login's secret",
       .cause = "it was encrypted by another product, or in another home",
       .remedy = "Use USERIDALIAS, or encrypt it anew in this home; HELP ENCRYPT tells how."}};
}

std::string spell_login(const DatabaseAddress& database, const params::Alias& alias) {
  const bool is_one_word = database.url.find_first_of(" \t,;()'\"&${<") == std::string::npos;
  return (is_one_word ? database.url : quote_text(database.url)) +
         (database.password.empty() ? "" : ", USERIDALIAS " + alias.name);
}

}  // namespace trailspan::home
