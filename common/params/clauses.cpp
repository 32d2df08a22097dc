#include "common/params/clauses.h"

#include <fmt/core.h>

#include "common/base/text.h"

namespace trailspan::params {

GroupName read_group_name(Cursor& in) {
  const std::string typed = in.text("a group's name");
  try {
    return GroupName{typed};
  } catch (const Error& bad_name) {
    throw in.error(bad_name.explanation());
  }
}

GroupPattern read_group_pattern(Cursor& in) {
  GroupPattern pattern;
  if (in.accept("EXTRACT")) {
    pattern.replicats = false;
  } else if (in.accept("REPLICAT")) {
    pattern.extracts = false;
  } else {
    in.accept("ER");
  }
  if (!in.accept("ALL")) pattern.name = to_upper(in.text("a group's name, or *"));
  return pattern;
}

void read_database(Cursor& in, Login& login) {
  in.refuse({"USERIDALIAS", "LIBFILE"});
  if (!equal_ignoring_case(in.peek().text, "USERID")) login.database = in.text("a database's URL");
  in.options({{"USERID", [&] { read_user(in, login); }}});
  in.refuse({"USERIDALIAS", "SESSIONCHARSET"});
}

void read_user(Cursor& in, Login& login) {
  login.user = in.text("a user's name");
  if (in.accept("PASSWORD")) login.password = in.secret("a password");
  in.refuse({"BLOWFISH", "AES128", "AES192", "AES256", "ENCRYPTKEY", "SYSDBA"});
}

RemoteHost read_remote_host(Cursor& in) {
  RemoteHost remote{.host = to_lower(in.text("a host's name"))};
  const auto port = [&] { remote.port = static_cast<std::uint16_t>(in.number("a port", kPorts)); };
  const auto ignored = [&] { in.text("a value"); };
  in.options({
      {"MGRPORT", port},
      {"PORT", port},
      {"COMPRESS", [&] { remote.compress = true; }},
      {"TIMEOUT",
       [&] { remote.timeout = std::chrono::seconds{in.number("a time in seconds", {2, 3600})}; }},
      // The link is always encrypted, and the kernel sizes its buffers.
      {"ENCRYPT",
       [&] {
         in.options({{"AES128"}, {"AES192"}, {"AES256"}, {"BLOWFISH"}, {"KEYNAME", ignored}});
       }},
      {"COMPRESSTHRESHOLD", ignored},
      {"TCPBUFSIZE", ignored},
      {"TCPFLUSHBYTES", ignored},
  });
  return remote;
}

DatabaseAddress resolve_login(Login login, const Settings& globals) {
  if (const auto at = login.user.rfind('@'); login.database.empty() && at != std::string::npos) {
    login.database = login.user.substr(at + 1);
    login.user.resize(at);
  }
  const auto named = globals.databases.find(to_upper(login.database));
  if (named != globals.databases.end()) return {named->second, login.user, login.password};
  if (login.database.find(':') != std::string::npos) {
    return {login.database, login.user, login.password};
  }
  throw Error{
      {.failed = fmt::format("no database is called '{}'", without_passwords(login.database)),
       .remedy = "Give a URL such as postgresql://user@host:5432/db, or define the name "
                 "in GLOBALS: DATABASE name URL."}};
}

}  // namespace trailspan::params
