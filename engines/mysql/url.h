// mysql://user:password@host:port/database?option=value
#pragma once

#include <cstdint>
#include <string>

#include "common/model/database_address.h"

namespace trailspan::mysql {

struct Url {
  std::string user{};
  std::string password{};
  std::string host{};
  std::uint16_t port = 3306;
  std::string database{};
  std::string socket{};
  std::string authority_file{};  // with it TLS is a must, and the server has to prove who it is

  static Url parse(const DatabaseAddress& address);
};

}  // namespace trailspan::mysql
