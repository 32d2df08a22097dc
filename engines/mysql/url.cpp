#include "engines/mysql/url.h"

#include <fmt/format.h>

#include "common/base/error.h"
#include "common/base/take_until.h"

namespace trailspan::mysql {

Url Url::parse(const DatabaseAddress& address) {
  const auto require = [&](bool holds, const char* cause) {
    if (holds) return;
    throw Error{{.failed = fmt::format("{} is not a MySQL URL", address.text()),
                 .cause = cause,
                 .remedy = "Write mysql://user@host:port/database. In a password, write @ as %40, "
                           "/ as %2F and % as %25."}};
  };
  const DatabaseAddress apart = address.with_password_apart();
  const std::string whole = apart.after_scheme();
  require(whole.starts_with("//"), "it lacks the two slashes");
  std::string_view options = std::string_view{whole}.substr(2);
  std::string_view path = take_until(options, "?");
  std::string_view place = take_until(path, "/");

  Url url{.password = apart.password, .database = percent_decoded(path)};
  if (place.find('@') != std::string_view::npos) url.user = percent_decoded(take_until(place, "@"));
  if (!apart.user.empty()) url.user = apart.user;
  require(place.find('@') == std::string_view::npos && path.find('@') == std::string_view::npos,
          "it has a stray @");
  require(!url.database.empty(), "it names no database");
  if (place.starts_with('[')) {
    url.host = take_until(place, "]").substr(1);
    take_until(place, ":");
  } else {
    url.host = take_until(place, ":");
  }
  if (!place.empty()) {
    const std::uint64_t port = parse_number(place).value_or(0);
    require(port > 0 && port <= UINT16_MAX, "its port is not a number up to 65535");
    url.port = static_cast<std::uint16_t>(port);
  }
  while (!options.empty()) {
    std::string_view value = take_until(options, "&");
    const std::string_view name = take_until(value, "=");
    require(name == "socket" || name == "ssl-ca", "its only options are socket and ssl-ca");
    (name == "socket" ? url.socket : url.authority_file) = percent_decoded(value);
  }
  return url;
}

}  // namespace trailspan::mysql
