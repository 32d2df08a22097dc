// Sends many statements in one round trip, and checks what each has matched.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/mysql/row_sql.h"

namespace trailspan::mysql {

class Script {
 public:
  explicit Script(Connection& connection);

  // Either may send what has been gathered, and throws the first Rejection of that.
  void add(const Request& request, std::size_t set = 0);
  void send();
  void clear();

 private:
  struct Awaited {
    Expectation expected;
    std::size_t set;
  };

  void upload(const Request& request, std::size_t set);

  Connection& connection_;
  std::size_t largest_;  // that the server takes
  std::string sql_;
  std::vector<Awaited> awaited_;
};

}  // namespace trailspan::mysql
