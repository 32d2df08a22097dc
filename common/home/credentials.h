// The credential store: users and passwords under aliases, so that parameter files need hold none.
//
// Passwords are encrypted with a key that lies in a file of its own. That keeps them out of a copy
// of the store alone; whoever can read the whole home can read them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/model/database_address.h"
#include "common/params/settings.h"
#include "common/sqlite/sqlite.h"

namespace trailspan::home {

struct Credential {
  params::Alias alias{};
  std::string user{};  // perhaps with @ and a database
  std::string password{};
};

class Credentials {
 public:
  // Creates the store if the home has none.
  Credentials();

  static bool exists();
  static void remove();

  std::optional<Credential> find(const params::Alias& alias);
  // Without their passwords.
  std::vector<Credential> list();
  void save(const Credential& credential);
  void erase(const params::Alias& alias);
  // Creates it if need be.
  std::string key();

 private:
  SqliteFile file_;
};

// For a parameter file, with the store's key.
std::string encrypt_password(std::string_view password);
std::string decrypt_password(std::string_view encrypted);

// What follows SOURCEDB or TARGETDB. The caller stores its password, if it has one, under `alias`.
std::string spell_login(const DatabaseAddress& database, const params::Alias& alias);

}  // namespace trailspan::home
