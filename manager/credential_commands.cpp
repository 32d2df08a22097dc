// Commands for the credential store.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/home/credentials.h"
#include "common/params/clauses.h"
#include "manager/handlers.h"
#include "manager/listing.h"

namespace trailspan::manager {
namespace {

home::Credential read_credential(params::Cursor& in) {
  in.expect("USER");
  home::Credential credential{.user = in.text("a user's name")};
  credential.alias.name = credential.user;
  // ggsci puts a password that it has prompted for on a line of its own.
  do {
    in.options({{"PASSWORD", [&] { credential.password = in.secret("a password"); }},
                {"NOPASSWORD"},
                {"ALIAS", [&] { credential.alias.name = in.text("an alias"); }},
                {"DOMAIN", [&] { credential.alias.domain = params::read_domain(in); }}});
    if (!in.at_end()) in.expect_end();
  } while (in.next_statement());
  if (credential.user != without_passwords(credential.user)) {
    throw Error{{.failed = "the user's URL holds a password",
                 .remedy = "Take it out, and give it after PASSWORD."}};
  }
  return credential;
}

}  // namespace

void add_credential_store(Command& command) {
  command.in.expect_end();
  const bool existed = home::Credentials::exists();
  const home::Credentials store;
  command.print(existed ? "The credential store already exists." : "Credential store created.");
}

void alter_credential_store(Command& command) {
  params::Cursor& in = command.in;
  const bool adds = in.accept("ADD");
  const bool replaces = !adds && in.accept("REPLACE");
  if (!adds && !replaces) in.expect("DELETE");
  const home::Credential credential = read_credential(in);

  home::Credentials store;
  const auto is_meant = [&](const home::Credential& each) {
    return equal_ignoring_case(each.alias.name, credential.alias.name) &&
           equal_ignoring_case(each.alias.domain, credential.alias.domain);
  };
  if (std::ranges::any_of(store.list(), is_meant) == adds) {
    throw Error{
        {.failed = fmt::format("the credential store {} alias {}",
                               adds ? "already has the" : "has no", credential.alias.name),
         .remedy = adds ? "Use REPLACE USER to change it." : "INFO CREDENTIALSTORE lists them."}};
  }
  adds || replaces ? store.save(credential) : store.erase(credential.alias);
  command.print("Credential store altered.");
}

void info_credential_store(Command& command) {
  std::string domain;
  if (command.in.accept("DOMAIN")) domain = params::read_domain(command.in);
  command.in.expect_end();
  if (!home::Credentials::exists())
    throw Error{
        {.failed = "this home has no credential store", .remedy = "Run ADD CREDENTIALSTORE."}};
  std::string shown;
  Listing listing{command, "credentials"};
  for (const home::Credential& each : home::Credentials{}.list()) {
    if (!domain.empty() && !equal_ignoring_case(domain, each.alias.domain)) continue;
    if (std::exchange(shown, each.alias.domain) != each.alias.domain)
      listing.add_text("Domain: " + shown);
    listing.add({"  Alias: " + each.alias.name, "  Userid: " + each.user},
                {{"domain", shown}, {"alias", each.alias.name}, {"user", each.user}});
  }
  listing.finish();
}

void encrypt_password(Command& command) {
  const std::string password = command.in.secret("a password");
  params::read_password_cipher(command.in);
  command.in.expect_end();
  command.print("Encrypted password:  " + home::encrypt_password(password));
  command.print("Algorithm used:  AES256");
}

void delete_credential_store(Command& command) {
  command.in.expect_end();
  home::Credentials::remove();
  command.print("Credential store deleted.");
}

}  // namespace trailspan::manager
