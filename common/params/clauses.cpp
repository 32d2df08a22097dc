#include "common/params/clauses.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"

namespace trailspan::params {
namespace {

constexpr std::string_view kTaskTrails = "./dirdat/task-";

}  // namespace

GroupName read_group_name(Cursor& in) {
  const std::string typed = in.text("a group's name");
  try {
    return GroupName{typed};
  } catch (const Error& bad_name) {
    throw in.error(bad_name.explanation());
  }
}

GroupPattern read_group_pattern(Cursor& in, std::initializer_list<std::string_view> options) {
  GroupPattern pattern;
  if (in.accept("EXTRACT")) {
    pattern.replicats = false;
  } else if (in.accept("REPLICAT")) {
    pattern.extracts = false;
  } else {
    in.accept("ER");
  }
  const auto comes_next = [&](std::string_view option) { return is(in.peek(), option); };
  if (!in.accept("ALL") && std::ranges::none_of(options, comes_next))
    pattern.name = to_upper(in.text("a group's name, or *"));
  return pattern;
}

void read_database(Cursor& in, Login& login) {
  in.refuse({"LIBFILE"});
  const std::string next = to_upper(in.peek().text);
  if (next != "USERID" && next != "USERIDALIAS") login.database = in.text("a database's URL");
  in.options({{"USERID", [&] { read_user(in, login); }},
              {"USERIDALIAS", [&] { login.alias = read_alias(in); }}});
  in.refuse({"SESSIONCHARSET"});
}

Alias read_alias(Cursor& in) {
  Alias alias{in.text("an alias")};
  if (in.accept("DOMAIN")) alias.domain = read_domain(in);
  return alias;
}

std::string read_domain(Cursor& in) {
  std::string domain = in.text("a domain");
  // Existing files name the other product's default one.
  return equal_ignoring_case(domain, "OracleGoldenGate") ? Alias{}.domain : domain;
}

bool read_password_cipher(Cursor& in) {
  const bool names_one = accept_cipher(in);
  if (!in.accept("ENCRYPTKEY")) return names_one;
  in.expect("DEFAULT");
  return true;
}

bool accept_cipher(Cursor& in) {
  return in.accept("AES128") || in.accept("AES192") || in.accept("AES256") || in.accept("BLOWFISH");
}

void read_user(Cursor& in, Login& login) {
  login.user = in.text("a user's name");
  if (in.accept("PASSWORD")) login.password = in.secret("a password");
  login.is_encrypted = read_password_cipher(in);
  in.refuse({"SYSDBA"});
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
         accept_cipher(in);
         in.options({{"KEYNAME", ignored}});
       }},
      {"COMPRESSTHRESHOLD", ignored},
      {"TCPBUFSIZE", ignored},
      {"TCPFLUSHBYTES", ignored},
  });
  return remote;
}

trail::Name task_trail(const GroupName& replicat) {
  return trail::Name{fmt::format("{}{}-", kTaskTrails, replicat.text())};
}

bool is_task_trail(const trail::Name& trail) { return trail.text().starts_with(kTaskTrails); }

DatabaseAddress resolve_login(Login login, const Settings& globals) {
  // The database after the @ may be a URL with an @ of its own.
  const auto at = login.user.rfind('@', login.user.find("://"));
  const std::string rest = at != std::string::npos ? login.user.substr(at + 1) : "";
  // Beside another database, an @ may be part of the user's own name.
  const bool is_database =
      rest.find(':') != std::string::npos || globals.databases.contains(to_upper(rest));
  if (!rest.empty() && (login.database.empty() || (login.alias && is_database))) {
    if (login.database.empty()) login.database = rest;
    login.user.resize(at);
  }
  const auto named = globals.databases.find(to_upper(login.database));
  if (named != globals.databases.end()) return {named->second, login.user, login.password};
  // MySQL's db@host:port
  if (const auto host = login.database.find('@');
      host != std::string::npos && host < login.database.find(':')) {
    return {fmt::format("mysql://{}/{}", login.database.substr(host + 1),
                        login.database.substr(0, host)),
            login.user, login.password};
  }
  if (login.database.find(':') != std::string::npos) {
    return {login.database, login.user, login.password};
  }
  throw Error{
      {.failed = fmt::format("no database is called '{}'", without_passwords(login.database)),
       .remedy = "Give a URL such as postgresql://user@host:5432/db, or define the name "
                 "in GLOBALS: DATABASE name URL."}};
}

}  // namespace trailspan::params
