// Pieces of syntax that both parameter files and commands use.
#pragma once

#include "common/model/database_address.h"
#include "common/params/cursor.h"
#include "common/params/settings.h"

namespace trailspan::params {

inline constexpr Range kPorts{1, 65535};
inline constexpr Range kMegabytes{1, 100'000};
inline constexpr Range kCounts{0, 1'000'000};

GroupName read_group_name(Cursor& in);
// [EXTRACT | REPLICAT | ER] name, where the name may have wildcards.
// With one of `options` in its place, the name is *.
GroupPattern read_group_pattern(Cursor& in, std::initializer_list<std::string_view> options = {});

// What follows SOURCEDB or TARGETDB.
void read_database(Cursor& in, Login& login);
// What follows USERID.
void read_user(Cursor& in, Login& login);
// What may follow a password. True if that says that it is encrypted.
bool read_password_cipher(Cursor& in);
// Takes a cipher's name. Whichever it is, AES-256 is used.
bool accept_cipher(Cursor& in);
// What follows USERIDALIAS.
Alias read_alias(Cursor& in);
// What follows DOMAIN.
std::string read_domain(Cursor& in);
// What follows RMTHOST.
RemoteHost read_remote_host(Cursor& in);

// The trail in which RMTTASK's rows reach a replicat.
trail::Name task_trail(const GroupName& replicat);
bool is_task_trail(const trail::Name& trail);

DatabaseAddress resolve_login(Login login, const Settings& globals);

}  // namespace trailspan::params
