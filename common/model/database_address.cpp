#include "common/model/database_address.h"

#include <algorithm>

namespace trailspan {
std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto code = text[i] == '%' ? parse_number(text.substr(i + 1, 2), 16) : std::nullopt;
    plain += code ? static_cast<char>(*code) : text[i];
    if (code) i += 2;
  }
  return plain;
}

DatabaseAddress DatabaseAddress::with_password_apart() const {
  constexpr std::string_view kParameter = "password=";
  DatabaseAddress apart = *this;
  std::string& rest = apart.url;
  const auto take = [&](std::size_t from, std::size_t skipped, std::size_t end) {
    if (password.empty())
      apart.password = percent_decoded(rest.substr(from + skipped, end - from - skipped));
    rest.erase(from, end - from);
  };
  const std::size_t authority = rest.find("://");
  if (authority == std::string::npos) return apart;

  const std::size_t colon = rest.find(':', authority + 1);
  const std::size_t at = rest.find('@');
  if (colon < at && at < rest.find_first_of("/?", authority + 3)) take(colon, 1, at);
  for (auto start = rest.find('?'); start != std::string::npos; start = rest.find('&', start + 1)) {
    if (rest.compare(start + 1, kParameter.size(), kParameter) != 0) continue;
    take(start + 1, kParameter.size(), std::min(rest.find('&', start + 1), rest.size()));
    rest.erase(start + 1 < rest.size() ? start + 1 : start, 1);
    break;
  }
  return apart;
}

}  // namespace trailspan
